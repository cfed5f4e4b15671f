pragma page_size = 1024;
pragma auto_vacuum = full;
create table items (id integer primary key, kind, amount, price, label, data);
with recursive numbers(i, r) as (
  select 1, 12345 union all select i + 1, (r * 1103515245 + 12345) % 2147483648 from numbers where i < 20000
)
insert into items
select i, r % 37, (r - 1073741824) << (r % 31), r / 977.0, printf('%x-%s', r, char(97 + r % 26, 300 + r % 9000)),
  zeroblob(iif(r % 101 = 0, 3000, r % 9))
from numbers;
create index by_kind on items (kind, amount desc);
create index by_label on items (label collate nocase);

begin;
delete from items where amount % 3 = 0;
rollback;
update items set amount = ~amount / 7, label = upper(label) where kind between 5 and 11;
delete from items where id % 5 = kind % 5;

select kind, count(*), total(amount), avg(price), min(label), max(length(data)) from items group by kind;
select a.kind, count(*), sum(b.id) from items a join items b on b.id = a.id * 2 + a.kind
  where a.label like '%a_c%' or a.label glob '[1-3]*f-*' group by 1 order by 2 desc, 1;
select id, sum(kind) over (order by amount, id rows 3 preceding), rank() over (partition by kind order by price)
  from items order by price, id limit 40;
select json_extract(json(jsonb_object('a', json_array(amount, label))), '$.a[1]'), hex(label), round(price, 2),
  datetime(id * 86399, 'unixepoch', '+13 months'), cast(price as integer) & 255, substr(label, -3)
  from items where id % 499 = 0;
vacuum;
pragma integrity_check;
pragma page_count;
