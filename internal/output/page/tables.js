// Sorts a table by a click on a heading, filters its rows, and shows all of a row by a click on it.
(() => {
  "use strict";

  const alphabet = new Intl.Collator("en", {numeric: true});

  // compare puts figures before words, whichever way they run.
  function compare(a, b, direction) {
    const hasFigure = cell => "value" in cell.dataset;
    if (hasFigure(a) !== hasFigure(b)) {
      return hasFigure(a) ? -1 : 1;
    }
    if (hasFigure(a)) {
      return direction * (a.dataset.value - b.dataset.value);
    }
    return direction * alphabet.compare(a.textContent, b.textContent);
  }

  // sortBy starts with the largest figure or the first word, and turns round when it is called again.
  function sortBy(heading) {
    const body = heading.closest("table").tBodies[0];
    const column = heading.cellIndex;
    const rows = [...body.rows];
    const hasFigures = rows.some(row => "value" in row.cells[column].dataset);
    const descending = heading.ariaSort ? heading.ariaSort === "ascending" : hasFigures;

    for (const other of heading.parentNode.cells) {
      other.ariaSort = null;
    }
    heading.ariaSort = descending ? "descending" : "ascending";
    rows.sort((a, b) => compare(a.cells[column], b.cells[column], descending ? -1 : 1));
    body.append(...rows);
  }

  function filterBy(box) {
    const wanted = box.value.toLowerCase();
    for (const row of box.closest("section").querySelectorAll("tbody tr")) {
      row.hidden = ![...row.cells].some(cell => cell.textContent.toLowerCase().includes(wanted));
    }
  }

  for (const heading of document.querySelectorAll("th")) {
    heading.addEventListener("click", () => sortBy(heading));
  }
  for (const box of document.querySelectorAll(".filter")) {
    box.addEventListener("input", () => filterBy(box));
  }
  for (const body of document.querySelectorAll("tbody")) {
    body.addEventListener("click", click => click.target.closest("tr").classList.add("open"));
  }
})();
