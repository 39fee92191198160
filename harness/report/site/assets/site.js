// What every page gains from scripts: a filter, a view that lives in the address, and commands that can be copied.
"use strict";

const DAY = 24 * 60 * 60 * 1000;

function fourDigits(value) {
  return value.toFixed([10, 100, 1000].filter((limit) => Math.abs(value) < limit).length);
}

// The size and the name of the unit that suits a time in microseconds.
function timeUnit(microseconds) {
  return [[1e6, "s"], [1e3, "ms"], [1, "µs"]].find(([size]) => microseconds >= size) ?? [1e-3, "ns"];
}

function percent(ratio) {
  return `${ratio < 1 ? "−" : "+"}${Math.abs(100 * (ratio - 1)).toFixed(1)}%`;
}

function element(tag, fields, ...children) {
  const made = Object.assign(document.createElement(tag), fields);
  made.append(...children);
  return made;
}

// The address holds all that a reader has chosen, so going back, reloading and sharing give the same view.
function address() {
  return new URLSearchParams(location.search);
}

// Each value is a text or a list of them. One that is `null` leaves the address.
function remember(values) {
  const query = address();
  for (const [name, value] of Object.entries(values)) {
    query.delete(name);
    [value ?? []].flat().forEach((text) => query.append(name, text));
  }
  history.replaceState(null, "", Object.assign(new URL(location), { search: query }));
}

// Tells whether a text has every word of the `filter`.
function matcher(filter) {
  const words = filter.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}

// A nightly that stopped altogether leaves its last green page up, and only the reader's clock can tell.
function warnIfStale(banner) {
  const days = Math.floor((Date.now() - Date.parse(banner.dataset.date)) / DAY);
  banner.textContent = `! The latest run is ${days} days old.`;
  banner.hidden = !(days >= 2);
}

// Hides the rows that do not match, and returns how many do. A grid has a column for each machine.
// There a row matches by any one of its results, and a column with no such result is hidden too.
function filterTable(table, matches, onlyProblems) {
  const [heading, rows] = [[...table.tHead.rows[0].cells], [...table.tBodies[0].rows]];
  const isGrid = table.classList.contains("grid");
  const columns = new Set([0]);
  for (const row of rows) {
    const cells = [...row.cells];
    const isHit = (cell, index) => index > 0 && !cell.classList.contains("none")
      && matches(`${cells[0].textContent} ${heading[index].textContent} ${cell.textContent}`);
    const hits = isGrid ? cells.filter(isHit) : [];
    const isMatch = hits.length > 0 || matches([row.dataset.words ?? "", ...cells.slice(0, isGrid ? 1 : undefined).map((cell) => cell.textContent)].join(" "));
    row.hidden = !isMatch || (onlyProblems && !("problem" in row.dataset));
    if (!row.hidden) (matches(cells[0].textContent) ? cells : hits).forEach((cell) => columns.add(cell.cellIndex));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  for (const cell of isGrid ? table.querySelectorAll("th, td") : []) cell.hidden = shown > 0 && !columns.has(cell.cellIndex);
  return shown;
}

function connectFilter(form) {
  const { q, problems } = form.elements;
  const tables = [...document.querySelectorAll("table.filtered")];
  const total = tables.reduce((sum, table) => sum + table.tBodies[0].rows.length, 0);
  const apply = () => {
    const shown = tables.reduce((sum, table) => sum + filterTable(table, matcher(q.value), problems?.checked), 0);
    form.querySelector("output").textContent = shown < total ? `${shown} of ${total} rows` : "";
    document.querySelectorAll(".pager a").forEach((link) => (link.search = location.search));
  };
  const restore = () => {
    q.value = address().get("q") ?? "";
    if (problems) problems.checked = address().has("problems");
    apply();
  };
  form.addEventListener("input", () => {
    remember({ q: q.value || null, problems: problems?.checked ? "" : null });
    apply();
  });
  addEventListener("pageshow", restore);
  form.hidden = false;
  restore();
}

function connectCommand(box) {
  const [text, button] = box.children;
  const select = () => getSelection().selectAllChildren(text);
  text.addEventListener("focus", select);
  button.addEventListener("click", async () => {
    select();
    // A page that is served without TLS has no clipboard, and the selection must do.
    button.textContent = await navigator.clipboard?.writeText(text.textContent).then(() => "Copied", () => null) ?? "Selected";
  });
  button.hidden = false;
}

addEventListener("submit", (event) => event.preventDefault());
document.querySelectorAll("#stale").forEach(warnIfStale);
document.querySelectorAll("form[role=search]").forEach(connectFilter);
document.querySelectorAll(".command").forEach(connectCommand);
