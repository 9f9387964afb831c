// Makes each table sort by the column whose title is clicked.

const NAMES = new Intl.Collator(undefined, { numeric: true });

function sortTable(table, title) {
  const isText =
    title.cellIndex === 0 || (table.closest(".confusions") && title.nextElementSibling);
  const before = title.getAttribute("aria-sort");
  const rises = before ? before === "descending" : isText;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  title.setAttribute("aria-sort", rises ? "ascending" : "descending");

  const keyed = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[title.cellIndex]?.textContent ?? "";
    return { row, text, number: parseFloat(text.replace(/^p [<=]/, "")) };
  });
  const order = isText ? (a, b) => NAMES.compare(a.text, b.text) : (a, b) => a.number - b.number;
  // Cells without a number go last either way.
  const lacks = ({ number }) => !isText && Number.isNaN(number);
  keyed.sort((a, b) => lacks(a) - lacks(b) || (rises ? order(a, b) : order(b, a)) || 0);
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  table.parentElement.scrollTop = 0;
}

for (const title of document.querySelectorAll(".sortable th")) {
  title.append(element("button", {}, ...title.childNodes));
  title.onclick = () => sortTable(title.closest("table"), title);
}
