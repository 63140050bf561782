// Sorts and filters the tables. Without it the page still shows everything.
const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const numeric = heading.classList.contains("number");
  const entries = Array.from(body.rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: numeric ? Number(cell.dataset.value) : cell.textContent };
  });
  entries.sort((a, b) => {
    if (!numeric) return sign * collator.compare(a.key, b.key);
    // A value that does not exist goes last either way.
    return Number.isNaN(a.key) - Number.isNaN(b.key) || sign * (a.key - b.key) || 0;
  });
  body.replaceChildren(...entries.map((entry) => entry.row));
}

function filterBy(input) {
  const words = input.value.toLowerCase().split(/\s+/);
  for (const row of input.parentNode.querySelector("tbody").rows) {
    const names = row.querySelectorAll("td:first-child, td:not(.number)");
    const text = Array.from(names, (cell) => cell.textContent.toLowerCase()).join(" ");
    row.hidden = !words.every((word) => text.includes(word));
  }
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
for (const input of document.querySelectorAll("input")) {
  input.addEventListener("input", () => filterBy(input));
}
