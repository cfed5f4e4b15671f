// A heading sorts its table: names from A, numbers from the greatest, and the other way at a second click.
document.addEventListener("click", ({ target }) => {
  const heading = target.closest("th");
  if (!heading) return;
  const column = heading.cellIndex;
  const body = heading.closest("table").tBodies[0];
  const ascending = heading.ariaSort ? heading.ariaSort === "descending" : column === 0;
  const text = (row) => row.cells[column].textContent;
  const number = (row) => Number(text(row).replaceAll(",", "").replace("−", "-")) || 0;
  const order = column === 0 ? (a, b) => text(a).localeCompare(text(b)) : (a, b) => number(a) - number(b);
  body.append(...[...body.rows].sort((a, b) => (ascending ? order(a, b) : order(b, a))));
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = ascending ? "ascending" : "descending";
});

document.addEventListener("input", ({ target }) => {
  const wanted = target.value.toLowerCase();
  for (const entry of document.querySelectorAll(".function")) {
    entry.hidden = !entry.textContent.toLowerCase().includes(wanted);
  }
});
