// Compares any two labels, as `comparison.rs` does. Their times arrive as scripts that call `received`,
// which works from a file too.
"use strict";

const form = document.getElementById("pair");
const requests = new Map();
// The page is written with the latest pair, which is also what an address that names none means.
const usual = { old: form.elements.old.options[0].textContent, new: form.elements.new.options[0].textContent };
const blankSummary = document.querySelector("#summary tbody tr").cloneNode(true);

const size = (row) => Math.abs(Math.log(row.ratio ?? 1));
const ORDERS = {
  "": (a, b) => size(b) - size(a),
  slower: (a, b) => (b.ratio ?? 1) - (a.ratio ?? 1),
  faster: (a, b) => (a.ratio ?? 1) - (b.ratio ?? 1),
  time: (a, b) => (b.after ?? b.before) - (a.after ?? a.before),
  // The rows come by case, and a sort leaves equal ones in their order.
  case: () => 0,
  machine: (a, b) => a.machine - b.machine,
};

function load(name) {
  if (!requests.has(name)) {
    const request = {};
    request.promise = new Promise((resolve, reject) => {
      request.resolve = resolve;
      const src = `data/${name}.js`;
      document.head.append(element("script", { src, onerror: () => reject(new Error(`${src} is missing`)) }));
    });
    requests.set(name, request);
  }
  return requests.get(name).promise;
}

window.received = (name, value) => requests.get(name).resolve(value);

// A row for each line that either side timed. A side is a list of a line's index, its time and its margin.
function compare(lines, sides) {
  const [olds, news] = sides.map((side) => new Map(side.map(([line, ...figures]) => [line, figures])));
  return lines.flatMap((line, index) => {
    const [[before, oldMargin], [after, newMargin]] = [olds, news].map((side) => side.get(index) ?? []);
    if (!before || !after) return before || after ? [{ ...line, before, after, kind: before ? "only_old" : "only_new" }] : [];
    const ratio = after / before;
    const isNoise = size({ ratio }) <= oldMargin + newMargin;
    return [{ ...line, before, after, ratio, kind: isNoise ? "within_noise" : ratio > 1 ? "slower" : "faster" }];
  });
}

function summaryRow(title, rows) {
  const logs = rows.filter((row) => row.ratio).map((row) => Math.log(row.ratio));
  const overall = logs.length ? percent(Math.exp(logs.reduce((a, b) => a + b) / logs.length)) : "nothing in common";
  const counts = ["slower", "faster", "within_noise", "only_old", "only_new"].map((kind) => rows.filter((row) => row.kind === kind).length);
  const made = blankSummary.cloneNode(true);
  [title, overall, ...counts].forEach((text, index) => (made.cells[index].textContent = text));
  return made;
}

function tableRow({ case: name, line, href, before, after, ratio, kind }) {
  const made = document.getElementById("row").content.firstElementChild.cloneNode(true);
  const time = (value) => (value ? `${fourDigits(value / timeUnit(value)[0])} ${timeUnit(value)[1]}` : "");
  Object.assign(made.querySelector("a"), { href, textContent: name });
  [line, time(before), time(after)].forEach((text, index) => (made.cells[index + 1].textContent = text));
  const sign = { slower: "▲", faster: "▼" }[kind];
  if (ratio) made.cells[4].append(sign ? element("span", { className: `change ${kind}` }, `${sign} ${percent(ratio)} ${kind}`) : percent(ratio));
  return made;
}

function render(rows, machines) {
  const summaries = machines.map(({ title }, machine) => [title, rows.filter((row) => row.machine === machine)]);
  document.querySelector("#summary tbody").replaceChildren(...summaries.filter(([, own]) => own.length).map((pair) => summaryRow(...pair)));
  const [matches, limit] = [matcher(form.elements.q.value), Number(form.dataset.limit)];
  const isWanted = (row) => matches(`${row.case} ${row.line} ${machines[row.machine].processor ?? ""} ${row.kind.replace("_", " ")}`);
  for (const list of document.querySelectorAll("details")) {
    const all = rows.filter((row) => (["slower", "faster"].includes(row.kind) ? "changed" : row.kind) === list.id);
    const wanted = all.filter(isWanted).sort(ORDERS[form.elements.sort.value]);
    list.querySelector("tbody").replaceChildren(...wanted.slice(0, limit).map(tableRow));
    list.querySelector("small").textContent = (wanted.length < all.length ? `${wanted.length} of ${all.length}` : all.length)
      + (wanted.length > limit ? `, of which ${limit} are shown` : "");
    list.open = wanted.length > 0 && (list.id !== "within_noise" || address().has("noise") || form.elements.q.value !== "");
  }
}

function tell(problem) {
  Object.assign(document.getElementById("problem"), { textContent: problem, hidden: !problem });
  Object.assign(document.getElementById("comparison"), { hidden: Boolean(problem), ariaBusy: "false" });
}

// Makes the controls and the tables show what the address says.
async function show() {
  document.getElementById("comparison").ariaBusy = "true";
  const [index, asked] = [await load("index"), location.search];
  const pair = ["old", "new"].map((side) => address().get(side) ?? usual[side]);
  [form.elements.old, form.elements.new].forEach((select, side) => {
    if (select.disabled) select.replaceChildren(...index.labels.map((label) => new Option(label, label)));
    Object.assign(select, { disabled: false, value: pair[side] });
  });
  const [filter, order] = ["q", "sort"].map((name) => address().get(name) ?? "");
  if (form.elements.q.value !== filter) form.elements.q.value = filter;
  form.elements.sort.value = Object.hasOwn(ORDERS, order) ? order : "";
  const unknown = pair.filter((label) => !index.labels.includes(label));
  if (unknown.length) return tell(`No times have the label ${unknown.map((label) => `“${label}”`).join(" or ")}. Choose another above.`);
  const sides = await Promise.all(pair.map((label) => load(String(index.labels.indexOf(label)))));
  if (asked !== location.search) return;
  render(compare(index.lines, sides), index.machines);
  tell("");
}

const refresh = () => show().catch((error) => tell(`Cannot compare: ${error.message}.`));

document.addEventListener("input", ({ target }) => {
  // Both labels go into the address, since the latest pair will be another tomorrow.
  const pair = Object.fromEntries(["old", "new"].map((side) => [side, address().get(side) ?? usual[side]]));
  remember({ ...pair, [target.name]: target.value || null });
  refresh();
});
document.querySelector("#within_noise summary").addEventListener("click", ({ currentTarget }) => {
  remember({ noise: currentTarget.parentElement.open ? null : "" });
});
// Until the times have come, the tables are those of the latest pair, which the address may not ask for.
document.getElementById("comparison").hidden = address().has("old") || address().has("new");
document.getElementById("choices").hidden = false;
addEventListener("pageshow", refresh);
