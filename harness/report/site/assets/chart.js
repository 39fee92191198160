// Lets a reader read a chart's points, zoom, hide a line and choose a unit. `calendar.js` names the nights.
"use strict";

const controls = document.getElementById("controls");
const sources = [...document.querySelectorAll(".source")].map((script) => JSON.parse(script.textContent));
const isNarrow = matchMedia("(max-width: 600px)");
// A shorter drag, in the picture's pixels, is a tap.
const LEAST_DRAG = 12;

// A line's points as a `quantity`. A point with no known work has no rate.
function pointsOf(line, quantity) {
  const steps = new Map(line.steps);
  return line.points.flatMap(([place, value, low = value, high = value], index) => {
    const isRate = quantity === "flops" || quantity === "bytes";
    const work = isRate && line[quantity][line[quantity].length > 1 ? index : 0];
    if (isRate && !work) return [];
    const convert = (time) => (isRate ? (work / time) * 1e6 : quantity === "relative" ? (time / line.start - 1) * 100 : time);
    const ends = [low, high].map(convert).sort((a, b) => a - b);
    return [{ line, place, before: line.points[index - 1]?.[0], value: convert(value), low: ends[0], high: ends[1], step: steps.get(index) }];
  });
}

// `text`, as a link to the forge if there is one and every hole of its `pattern` gets a hash.
function onForge(text, pattern, holes) {
  const hashes = Object.entries(holes).map(([hole, commit]) => [hole, commit.replace(/-dirty$/, "")]);
  if (!calendar.forge || !hashes.every(([, hash]) => /^[0-9a-f]{4,}$/i.test(hash))) return element("span", { className: "id" }, text);
  const href = hashes.reduce((so_far, [hole, hash]) => so_far.replaceAll(`{${hole}}`, hash), calendar.forge[pattern]);
  return element("a", { className: "id", href }, text);
}

class Chart {
  constructor(figure, number) {
    this.setup = JSON.parse(figure.dataset.setup);
    this.data = sources[this.setup.source];
    const night = ([label, day, commits]) => ({ label, day, commits });
    this.places = this.data.places.map((place) => (typeof place === "number" ? night(calendar.nights[place]) : place));
    // The first chart's choices have the plain names in the address.
    this.key = (name) => (number ? `${name}${number + 1}` : name);
    [this.overlay, this.form] = document.importNode(controls.content, true).children;
    this.plot = figure.querySelector(".plot");
    this.plot.append(this.overlay);
    this.plot.after(this.form);
    this.form.querySelector(".tools").append(figure.querySelector("figcaption a"));
    figure.querySelector("figcaption").remove();
    this.connectForm();
    this.connectPointer();
    this.overlay.addEventListener("keydown", (event) => this.press(event));
    isNarrow.addEventListener("change", () => this.show());
    addEventListener("pageshow", () => this.show());
    this.show();
  }

  connectForm() {
    const [legend, { unit, in: zoomIn, out, all }] = [this.form.querySelector(".legend"), this.form.elements];
    legend.replaceChildren(...this.data.lines.map((line) => {
      const label = legend.firstElementChild.cloneNode(true);
      label.querySelector("input").value = label.querySelector("span").textContent = line.name;
      label.querySelector("svg").append(lineShape(line, [[0, 0]]));
      return label;
    }));
    const isTimed = ["time", "flops", "bytes"].includes(this.setup.quantity);
    const isKnown = ({ value }) => isTimed && (value === "time" || this.data.lines.some((line) => line[value].some(Boolean)));
    [...unit.options].filter((option) => !isKnown(option)).forEach((option) => option.remove());
    unit.hidden = unit.options.length < 2;
    this.form.addEventListener("input", () => this.choose({
      unit: unit.hidden || unit.value === this.setup.quantity ? null : unit.value,
      hide: [...legend.querySelectorAll("input:not(:checked)")].map((box) => box.value),
    }));
    zoomIn.addEventListener("click", () => this.zoomBy(0.5));
    out.addEventListener("click", () => this.zoomBy(2));
    all.addEventListener("click", () => this.zoomTo(0, Infinity));
  }

  connectPointer() {
    const pixel = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(this.overlay.getScreenCTM().inverse());
    let pressed = null;
    const isDrag = (x) => pressed !== null && Math.abs(x - pressed) >= LEAST_DRAG;
    this.overlay.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      this.overlay.setPointerCapture(event.pointerId);
      pressed = pixel(event).x;
      this.pickNear(pixel(event));
    });
    this.overlay.addEventListener("pointermove", (event) => {
      const { x } = pixel(event);
      if (!isDrag(x)) return this.pickNear(pixel(event));
      const [top, foot] = [this.frame.start[1], this.frame.end[1]];
      const box = { class: "selection", x: Math.min(x, pressed), y: top, width: Math.abs(x - pressed), height: foot - top };
      this.overlay.lastElementChild.replaceChildren(shape("rect", box));
    });
    this.overlay.addEventListener("pointerup", (event) => {
      const { x } = pixel(event);
      if (isDrag(x)) this.zoomTo(...[Math.min(x, pressed), Math.max(x, pressed)].map(this.scale.place));
      pressed = null;
    });
    this.overlay.addEventListener("pointercancel", () => {
      pressed = null;
      this.pick(this.picked);
    });
  }

  choose(values) {
    remember(Object.fromEntries(Object.entries(values).map(([name, value]) => [this.key(name), value])));
    this.show();
  }

  // Makes the chart show what the address says. With nothing chosen, that is the picture itself.
  show() {
    const [query, last, { unit, out, all }] = [address(), this.places.length - 1, this.form.elements];
    const place = (name, otherwise) => Math.min(last, Math.max(0, parseInt(query.get(this.key(name)) ?? otherwise) || 0));
    const [from, to] = [place("from", 0), place("to", last)].sort((a, b) => a - b);
    const wanted = query.get(this.key("unit"));
    const quantity = [...unit.options].some((option) => option.value === wanted) ? wanted : this.setup.quantity;
    const hidden = query.getAll(this.key("hide"));
    const lines = this.data.lines.filter((line) => !hidden.includes(line.name)).map((line) => {
      const whole = pointsOf(line, quantity);
      return { ...line, whole, points: whole.filter((point) => point.place >= from && point.place <= to) };
    });
    this.view = { ...this.data, places: this.places, lines, from, to, quantity, caption: new Map(this.data.captions).get(quantity) };
    this.frame = isNarrow.matches ? this.setup.narrow : this.setup.wide;
    const isWhole = from === 0 && to === last;
    const isAsDrawn = isWhole && quantity === this.setup.quantity && lines.length === this.data.lines.length;
    const { shapes, scale } = isAsDrawn ? { shapes: [], scale: scaleFor(this.frame, from, to) } : paint(this.view, this.frame);
    this.scale = scale;
    // The picture's own legend is cut off, since the form has one that can be used.
    this.plot.style.aspectRatio = `${this.frame.width} / ${this.frame.crop}`;
    this.overlay.setAttribute("viewBox", `0 0 ${this.frame.width} ${this.frame.crop}`);
    this.overlay.firstElementChild.replaceChildren(...shapes);
    unit.value = quantity;
    out.disabled = all.disabled = isWhole;
    this.form.querySelectorAll("[name=line]").forEach((box) => (box.checked = !hidden.includes(box.value)));
    this.pick(this.points().find(({ line, place }) => line === this.picked?.line && place === this.picked.place));
  }

  points() {
    return this.view.lines.flatMap((line) => line.points);
  }

  zoomTo(from, to) {
    const last = this.places.length - 1;
    const span = Math.min(last, Math.max(1, to - from));
    const first = Math.max(0, Math.min(from, last - span));
    // An end that is left open goes on to show the nights that come later.
    this.choose({ from: first || null, to: first + span < last ? first + span : null });
  }

  // Zooms around the point that was read last, or else the latest.
  zoomBy(factor) {
    const { from, to } = this.view;
    const span = Math.max(1, Math.floor((to - from) * factor));
    const first = (this.picked?.place ?? to) - Math.floor(span / 2);
    this.zoomTo(first, first + span);
  }

  // Picks the nearest place that has a point, and there the nearest line.
  pickNear({ x, y }) {
    const distance = (point) => Math.abs(this.scale.x(point.place) - x) * 1e6 + Math.abs(this.scale.y(point.value) - y);
    const nearest = this.points().reduce((best, point) => (!best || distance(point) < distance(best) ? point : best), undefined);
    if (nearest !== this.picked) this.pick(nearest);
  }

  press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const zoom = { "+": 0.5, "=": 0.5, "-": 2, 0: Infinity }[event.key];
    const lines = this.view.lines.filter((line) => line.points.length);
    const own = lines.find((line) => line.points.includes(this.picked));
    const along = (step) => own.whole[own.whole.indexOf(this.picked) + step];
    const across = (step) => {
      const { points } = lines.at((lines.indexOf(own) + step) % lines.length);
      return points.find((point) => point.place >= this.picked.place) ?? points.at(-1);
    };
    const move = {
      ArrowLeft: () => along(-1), ArrowRight: () => along(1), ArrowUp: () => across(-1), ArrowDown: () => across(1),
      Home: () => own.points[0], End: () => own.points.at(-1),
    }[event.key];
    if (!zoom && !move) return;
    event.preventDefault();
    if (zoom) return zoom === Infinity ? this.zoomTo(0, Infinity) : this.zoomBy(zoom);
    this.picked = (own ? move() : lines[0]?.points.at(-1)) ?? this.picked;
    // A step past the edge takes the view along.
    const { from, to } = this.view;
    const beyond = this.picked ? Math.min(0, this.picked.place - from) + Math.max(0, this.picked.place - to) : 0;
    if (beyond) this.zoomTo(from + beyond, to + beyond);
    else this.pick(this.picked);
  }

  pick(point) {
    const reading = this.form.querySelector(".reading");
    this.hint ??= reading.firstElementChild;
    this.picked = point;
    reading.replaceChildren(...(point ? this.words(point) : [this.hint]));
    const [cx, cy] = point ? [this.scale.x(point.place), this.scale.y(point.value)] : [];
    const cursor = point ? [rule("mark", cx, this.frame.start[1], cx, this.frame.end[1]), shape("circle", { class: "picked", cx, cy, r: 5 })] : [];
    this.overlay.lastElementChild.replaceChildren(...cursor);
  }

  words({ line, place, before, value, low, high, step }) {
    const shown = (figure) => amount(this.view.quantity, figure);
    const { label, day, commits, name, href } = this.places[place];
    const [commit, old] = [commits?.[line.machine], this.places[before]?.commits?.[line.machine]];
    const where = href ? [element("a", { className: "id", href: controls.dataset.root + href }, name)] : [
      ...(label === commit ? [] : [label]),
      ...(day ? [day] : []),
      ...(commit ? [element("span", {}, "commit ", onForge(commit, "commit", { commit }))] : []),
      ...(commit && old && old !== commit ? [element("span", {}, "new here: ", onForge(`${old}..${commit}`, "range", { old, new: commit }))] : []),
    ];
    return [
      element("strong", {}, shown(value)),
      `${low < high ? ` (${shown(low)} to ${shown(high)})` : ""} on ${line.name}${step ? `, a lasting step of ${percent(step)} in time` : ""}`,
      element("br"),
      ...where.flatMap((part, index) => (index ? [" · ", part] : [part])),
    ];
  }
}

document.querySelectorAll("figure.chart").forEach((figure, number) => new Chart(figure, number));
