"use strict";

// Every row has data-status. A cell's data-sort, if it has one, is the number that it sorts by.
const search = document.getElementById("search");
const wanted = document.getElementById("status");
const words = new Intl.Collator(undefined, { numeric: true });

function filter() {
  const terms = search.value.toLowerCase().split(/\s+/);
  for (const section of document.querySelectorAll("section")) {
    for (const table of section.querySelectorAll("table")) {
      for (const row of table.tBodies[0].rows) {
        const text = row.textContent.toLowerCase();
        const hasStatus = !wanted.value || row.dataset.status.split(" ").includes(wanted.value);
        row.hidden = !(hasStatus && terms.every((term) => text.includes(term)));
      }
      table.hidden = !table.querySelector("tbody tr:not([hidden])");
    }
    section.querySelector(".nothing").hidden = !!section.querySelector("table:not([hidden])");
  }
}

function sort(header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const body = header.closest("table").tBodies[0];
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    if (a.dataset.sort === undefined) {
      return sign * words.compare(a.textContent.trim(), b.textContent.trim());
    }
    const [x, y] = [a.dataset.sort, b.dataset.sort];
    return x && y ? sign * (x - y) : !x - !y; // cells with no number go last
  });
  body.append(...rows);
}

for (const button of document.querySelectorAll("thead button")) {
  button.addEventListener("click", () => sort(button.parentElement));
}
search.addEventListener("input", filter);
wanted.addEventListener("change", filter);
document.getElementById("filters").hidden = false;
window.addEventListener("pageshow", filter); // the browser restores the fields on Back
