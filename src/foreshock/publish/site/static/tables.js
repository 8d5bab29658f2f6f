// Sorting a table by any column. Blanks go last either way.
"use strict";

function sortTable(table, heading) {
  const numeric = heading.matches(".n");
  const descending = heading.ariaSort ? heading.ariaSort === "ascending" : numeric;
  for (const other of heading.parentElement.cells) other.ariaSort = null;
  heading.ariaSort = descending ? "descending" : "ascending";
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: cell.dataset.value ?? cell.textContent };
  });
  const words = new Intl.Collator("en").compare;
  const compare = (a, b) => (isNaN(a - b) ? words(a, b) : a - b);
  keyed.sort((a, b) => !a.key - !b.key || compare(a.key, b.key) * (descending ? -1 : 1));
  table.tBodies[0].append(...keyed.map(({ row }) => row));
}

for (const heading of document.querySelectorAll("[data-sortable] thead th")) {
  const button = element("button", { type: "button", className: "sort" });
  button.append(heading.firstChild);
  heading.prepend(button);
  button.addEventListener("click", () => sortTable(heading.closest("table"), heading));
}
