//! `eqfold experiment`, `compare`, `egraph` and `opt --report`.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::{Folder, Run};

const HOSTILE: &str = "\"<script>,=cmd\"";
const PROGRAM: &str = env!("CARGO_BIN_EXE_eqfold");

/// Two functions that rules of two files make smaller, and one without a name that stays.
fn module(name: &str, number: usize) -> String {
    format!(
        "target triple = \"aarch64-unknown-linux-gnu\"
define i32 @\"{name}\"(i32 %x) {{\n  %a = udiv i32 %x, {divisor}\n  %b = udiv i32 %a, 7\n  ret i32 %b\n}}
define float @g(float %x) {{\n  %a = fneg float %x\n  %b = fneg float %a\n  ret float %b\n}}
define i32 @0(i32 %x) {{\n  %y = add i32 %x, 1\n  ret i32 %y\n}}\n",
        name = name.replace('"', "\\22"),
        divisor = 3 + 2 * number,
    )
}

type Row = BTreeMap<String, String>;

impl Folder {
    /// With `e.toml`, and a corpus of so many modules.
    fn experiment(file: &str, modules: usize) -> Folder {
        let folder = Folder::with("e.toml", format!("corpus = ['corpus']\n{file}"));
        std::fs::create_dir(folder.0.path().join("corpus")).unwrap();
        (0..modules).for_each(|number| folder.write(&format!("corpus/{number}.ll"), module("f", number)));
        folder
    }

    fn eqfold(&self, args: &str) -> Command {
        self.command(PROGRAM, args)
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    fn rows(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_reader(&self.read(name)[..]).deserialize().map(Result::unwrap).collect()
    }

    fn cell(&self, name: &str, (key, value): (&str, &str), column: &str) -> String {
        self.rows(name).iter().find(|row| row[key] == value).unwrap()[column].clone()
    }

    /// The manifest, the summary and the tables, without what was timed.
    fn results(&self, output: &str) -> Value {
        fn strip(value: &mut Value) {
            match value {
                Value::Object(fields) => {
                    fields.retain(|key, _| key != "seconds" && key != "memory_kb");
                    fields.values_mut().for_each(strip);
                }
                Value::Array(items) => items.iter_mut().for_each(strip),
                _ => {}
            }
        }
        let tables = ["summary", "modules", "functions", "rules", "growth", "ablation"];
        let files = ["manifest", "summary"].map(|name| self.json(&format!("{output}/{name}.json")));
        let tables = tables.map(|name| self.rows(&format!("{output}/{name}.csv")));
        let mut all = serde_json::json!([files, tables]);
        strip(&mut all);
        all
    }
}

#[test]
fn the_matrix_and_the_baselines_are_measured() {
    let file = "baselines = ['llvm', 'greedy']\nmca = true\nextractors = ['tree', 'exact']
        rules = [{ name = 'all' }, { name = 'few', without = ['division'] }]
        targets = [
            { name = 'a55', triple = 'aarch64-linux-gnu', cpu = 'cortex-a55' },
            { name = 'arm', triple = 'armv7a-linux-gnueabihf' },
        ]";
    let folder = Folder::experiment(file, 1);
    folder.write(
        "corpus/arm.ll",
        module("f", 0).replace("aarch64-unknown-linux-gnu", "armv7a-linux-gnueabihf"),
    );
    folder.eqfold("experiment e.toml").passes();
    let rows = folder.rows("results/e/summary.csv");
    let line = |row: &Row| {
        ["configuration", "functions", "size", "wins", "cycles_wins"].map(|column| &*row[column]).join(" ")
    };
    insta::assert_snapshot!(rows.iter().map(line).collect::<Vec<_>>().join("\n"));
    assert!(rows.iter().skip(2).take(6).all(|row| row["memory_kb"].parse::<u64>().unwrap() > 1000));

    let (listed, _) = folder.eqfold("compare results/e:few/tree/a55 results/e:all/tree/a55").passes();
    let lines: Vec<_> = listed.lines().collect();
    assert!(lines[1].starts_with("0.ll @f: cost ") && lines[2].starts_with("    more in B: "), "{listed}");
    assert!(lines[3].starts_with("B wins 1, ties 2 and loses 0"), "{listed}");
}

#[test]
fn ablation_equals_whole_runs_without_each_file_and_the_subset_suffices() {
    let files = ["division", "float", "arithmetic", "gep"];
    let sets = files.map(|file| format!("{{ name = '{file}', without = ['{file}.rules'] }}")).join(", ");
    let folder = Folder::experiment("ablate = 'file'\nkeep-gain = 1.0", 2);
    folder.write("whole.toml", format!("corpus = ['corpus']\nrules = [{sets}]"));
    let (shown, _) = folder.eqfold("experiment e.toml -o a").passes();
    folder.eqfold("experiment whole.toml -o b").passes();
    let hundredths = |text: String| (text.parse::<f64>().unwrap() * 100.0).round();
    let with_all = hundredths(folder.cell("a/summary.csv", ("configuration", "eqfold"), "cost"));
    let changes = files.map(|file| {
        let change =
            hundredths(folder.cell("a/ablation.csv", ("left_out", &format!("{file}.rules")), "cost_change"));
        assert_eq!(
            with_all + change,
            hundredths(folder.cell("b/summary.csv", ("configuration", file), "cost"))
        );
        change
    });
    assert!(changes[0] > 0.0 && changes[1] > 0.0, "{changes:?}");
    let cells = ["float.rules", &format!("{:+.2}", changes[1] / 100.0), "2", "0"];
    assert!(shown.lines().any(|line| line.split_whitespace().eq(cells)), "{shown}");
    assert!(folder.text("a/ablation.tex").contains(&format!("{{float.rules}} & {}", cells[1..].join(" & "))));
    assert_eq!(folder.cell("a/ablation.csv", ("left_out", "gep.rules"), "regions"), "0");
    let subset = folder.json("a/summary.json")["subset"]["groups"].take();
    let subset: BTreeSet<String> = serde_json::from_value(subset).unwrap();
    assert_eq!(Vec::from_iter(subset), ["division.rules", "float.rules"]);
}

#[test]
fn a_users_rules_are_ablated_by_tag() {
    let folder = Folder::experiment(
        "rule-files = ['mine.rules']\nablate = 'tag'\nrules = [{ name = 'x', only = ['ours'] }]",
        1,
    );
    folder.write("mine.rules", "(rule twice :tags (ours) (fneg (fneg ?x)) => ?x)");
    folder.eqfold("experiment e.toml -o a --unchecked").passes();
    assert_eq!(folder.cell("a/ablation.csv", ("left_out", "ours"), "worse"), "1");
    assert_eq!(folder.rows("a/rules.csv").iter().map(|row| &*row["rule"]).collect::<Vec<_>>(), ["twice"]);
}

#[test]
fn a_killed_run_and_four_shards_equal_the_plain_run() {
    const MODULES: usize = 12;
    let folder = Folder::experiment("ablate = 'rule'\nbaselines = ['greedy']", MODULES);
    folder.write("corpus/bad.ll", "define nonsense");
    let (_, warnings) = folder.eqfold("experiment e.toml -o plain").passes();
    assert!(warnings.contains("warning: bad.ll is left out, as `unchanged` failed: bad.ll:1:"), "{warnings}");
    assert_eq!(folder.cell("plain/modules.csv", ("module", "bad.ll"), "status"), "failed");
    assert_eq!(folder.cell("plain/summary.csv", ("configuration", "eqfold"), "modules"), "12");

    let records = || {
        let files = folder.0.path().join("killed/records").read_dir().into_iter().flatten();
        files.flatten().filter(|file| file.path().extension().is_some_and(|ending| ending == "json")).count()
    };
    let mut command = folder.eqfold("experiment e.toml -o killed -j1");
    let mut run = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    while records() < MODULES / 2 && run.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    run.kill().and_then(|()| run.wait()).unwrap();
    let kept = records();
    let (_, progress) = folder.eqfold("experiment e.toml -o killed").passes();
    assert!(
        progress.contains(&format!("{} measured, {kept} already on record", MODULES + 1 - kept)),
        "{progress}"
    );
    assert_eq!(folder.results("killed"), folder.results("plain"));

    for output in ["part{}", "shared"] {
        let shards = format!("experiment e.toml --shard {{}}/4 -o {output} ::: 1 2 3 4");
        folder
            .command("parallel", "--will-cite --quote")
            .env("HOME", folder.0.path())
            .arg(PROGRAM)
            .args(shards.split(' '))
            .passes();
    }
    assert!(
        folder
            .eqfold("experiment e.toml -o merged --merge part1 part2 part4")
            .fails()
            .contains("lacks 3 of 13")
    );
    folder.eqfold("experiment e.toml -o merged --merge part1 part2 part3 part4").passes();
    folder.eqfold("experiment e.toml -o shared --merge").passes();
    assert_eq!([folder.results("merged"), folder.results("shared")], [0, 1].map(|_| folder.results("plain")));

    folder.write("corpus/0.ll", module("h", 0));
    assert!(folder.eqfold("experiment e.toml -o plain").fails().contains("differ from this run in `inputs`"));
    assert!(folder.eqfold("experiment e.toml -o plain --fresh").passes().1.contains("13 measured"));
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    let folder = Folder::experiment("ablate = 'file'\n\n[[targets]]\nname = 'a55'\ntable = 't.toml'\n", 1);
    folder.write("t.toml", include_str!("../../targets/aarch64-cortex-a55.toml"));
    folder.eqfold("experiment e.toml -o clean").passes();
    for name in ["e.toml", "t.toml"] {
        folder.write(name, format!("\u{feff}{}", folder.text(name).replace('\n', "\r\n")));
    }
    folder.eqfold("experiment e.toml -o windows").passes();
    assert_eq!(folder.results("windows"), folder.results("clean"));
}

#[test]
fn mistakes_are_named_with_their_lines() {
    let mistakes = [
        "ablte = 'rule'",
        "ablate = 'rules'",
        "ablate = 'rule'\nkeep-gain = 95",
        "[[budgets]]\nname = 'x'\nnode = 3",
        "[[budgets]]\nname = 'x'\nnodes = -3",
        "[[budgets]]\nnodes = 3",
        "[[rules]]\nname = 'x'\nwithout = ['selct.rules']",
        "[[rules]]\nname = 'x'\nwithuot = []",
        "[[targets]]\nname = 'x'\ncpus = 'cortex-a55'",
        "[[targets]]\nname = 'x'\ncpu = 'cortex-a555'",
        "extractors = ['dag', 'dag']",
        "llvm-passes = 'instcombine'",
    ];
    let complaints = mistakes.map(|file| Folder::experiment(file, 1).eqfold("experiment e.toml").fails());
    insta::assert_snapshot!(complaints.concat());
}

#[test]
fn the_shipped_experiments_run() {
    let folder = Folder::experiment("", 1);
    for name in ["families", "saturation", "budget", "leave-one-out"] {
        let file = format!("{}/experiments/{name}.toml", env!("CARGO_MANIFEST_DIR"));
        folder.eqfold("experiment --corpus corpus").arg(file).passes();
        assert_eq!(
            folder.cell(&format!("results/{name}/summary.csv"), ("method", "saturation"), "wins"),
            "2"
        );
    }
}

fn with_hostile_names() -> Folder {
    let folder = Folder::experiment("ablate = 'rule'\nbudgets = [{ name = '<b>&' }, { name = '=1+1' }]", 0);
    folder.write("corpus/<img src=x>.ll", module(HOSTILE, 0));
    folder.write("m.ll", module(HOSTILE, 0));
    folder.eqfold("experiment e.toml -o out").passes();
    folder
}

#[test]
fn names_stay_text() {
    let folder = with_hostile_names();
    let page = folder.text("out/report.html");
    assert!(page.contains("&quot;&lt;script&gt;,=cmd&quot;") && page.matches("<script").count() == 1);
    assert!(!page.contains("<img") && !page.contains("<b>&"));
    assert_eq!(folder.cell("out/functions.csv", ("function", HOSTILE), "module"), "<img src=x>.ll");
    assert_eq!(folder.rows("out/summary.csv")[2]["configuration"], "'=1+1");
    folder.eqfold("egraph m.ll -o g.svg --only").arg(HOSTILE).passes();
    let picture = folder.text("g.svg");
    assert!(picture.contains("&lt;script&gt;,=cmd") && !picture.contains("<script"), "{picture}");
}

#[test]
fn the_report_works_in_a_browser() {
    let folder = with_hostile_names();
    let user = "<script>
        const table = document.querySelector('#rules table'), first = () => table.tBodies[0].rows[0].cells[0].textContent;
        const names = [...table.tBodies[0].rows].map((row) => row.cells[0].textContent).sort((a, b) => a.localeCompare(b));
        const sorts = [names[0], names.at(-1)].map((name) => (table.querySelector('button').click(), first() === name));
        const filter = document.querySelector('input');
        filter.value = '=CMD';
        filter.dispatchEvent(new Event('input', { bubbles: true }));
        const shown = [...document.querySelectorAll('.function:not([hidden]) summary code')].map((code) => code.textContent);
        const counts = [document.scripts, document.images, document.querySelectorAll('svg')].map((all) => all.length);
        document.title = [names.length > 1, sorts, shown, counts].join(' ');
    </script>";
    folder.write("used.html", folder.text("out/report.html") + user);
    let flags = "--no-sandbox --disable-background-networking --user-data-dir=profile --dump-dom used.html";
    let (page, _) = folder.command("chromium-headless-shell", flags).passes();
    let title = page.split("title>").nth(1).unwrap();
    assert_eq!(title, "true true,true @\"&lt;script&gt;,=cmd\" 2,0,4</");
}

#[test]
fn an_exported_graph_holds_the_cheaper_term() {
    let folder = Folder::with("m.ll", module("f", 0));
    let (json, _) = folder.eqfold("egraph m.ll --only f --value b --cost ir-size").passes();
    let graph: egraph_serialize::EGraph = serde_json::from_str(&json).unwrap();
    let root = graph[&graph.root_eclasses[0]].nodes.iter().map(|node| &graph[node]);
    let shown = root.map(|node| {
        let operands: Vec<_> = node.children.iter().map(|child| &*graph[child].op).collect();
        format!("{} {operands:?} {}", node.op, node.cost)
    });
    assert_eq!(shown.collect::<Vec<_>>(), [r#"udiv ["udiv", "7"] 1"#, r#"udiv ["%x", "21"] 1"#]);
}

#[test]
fn each_command_says_why_it_has_nothing_to_look_at() {
    let folder = Folder::with("m.ll", module("f", 0).replace(") {", ") noinline optnone {"));
    folder.write("e.toml", "corpus = ['m.ll']");
    let said = [
        folder.eqfold("experiment e.toml").passes().1,
        folder.eqfold("why-not identity m.ll").passes().0,
        folder.eqfold("egraph m.ll").fails(),
    ];
    assert!(said.iter().all(|text| text.contains("`optnone`")), "{said:?}");
    let error = Folder::with("m.ll", module("f", 0)).eqfold("egraph m.ll --only f --value x").fails();
    assert!(error.starts_with("error: %x is the root of no region") && error.contains("%b"), "{error}");
}

#[test]
fn the_report_of_one_run_counts_rules_and_blames_a_blow_up() {
    let folder = Folder::with("m.ll", module("f", 0));
    folder.write("grow.rules", "(rule grow (add ?x #c) => (add (add ?x (add #c 1)) -1))\n(rule swell (add ?x #c) => (xor (add (xor ?x int-min) #c) int-min))");
    folder.opt("m.ll --report plain.json").passes();
    let report = folder.json("plain.json");
    let (name, _) = report["functions"]["f"]["rules"].as_object().unwrap().iter().next().unwrap();
    let counts = ["matches", "nodes_added", "unions", "uses", "blow_ups"]
        .map(|count| report["search"]["rules"][name][count].as_u64());
    assert_eq!((report["format"].as_u64(), counts), (Some(1), [1, 2, 1, 1, 0].map(Some)));

    folder.write(
        "e.toml",
        "corpus = ['m.ll']\nrule-files = ['grow.rules']\nrules = [{ name = 'x', only = ['grow.rules'] }]
        budgets = [{ name = 'deep', lone-detours = 20, nodes-per-instruction = 30 }]",
    );
    folder.eqfold("experiment e.toml -o out --unchecked").passes();
    let blamed = folder.rows("out/rules.csv").into_iter().filter(|row| row["blow_ups"] != "0");
    assert_eq!(
        blamed.map(|row| (row["blow_ups"].clone(), row["blow_up_nodes"] != "0")).collect::<Vec<_>>(),
        [("1".into(), true)]
    );
}
