for (const button of document.querySelectorAll("th button")) {
  button.onclick = () => {
    const heading = button.parentElement, body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const order = new Intl.Collator(undefined, { numeric: true });
    const compare = (a, b) =>
      "value" in a.dataset ? a.dataset.value - b.dataset.value : order.compare(a.textContent, b.textContent);
    const at = heading.cellIndex;
    const rows = [...body.rows].sort((a, b) => sign * compare(a.cells[at], b.cells[at]));
    body.replaceChildren(...rows);
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  };
}

for (const button of document.querySelectorAll("[data-open]")) {
  button.onclick = () => {
    for (const branch of document.querySelectorAll(".tree details")) branch.open = button.dataset.open === "yes";
  };
}

document.getElementById("copy").onclick = async ({ target }) => {
  const code = document.getElementById("sketch");
  getSelection().selectAllChildren(code); // still there to copy by hand if the browser refuses
  await navigator.clipboard.writeText(code.textContent);
  target.textContent = "Copied";
};
