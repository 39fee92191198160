// Paints over the plot that plotters drew, once a reader has zoomed, hidden a line or chosen another unit.
"use strict";

const CHARACTER = 7;
const MARGIN = 14;
// Times and rates that span more than this factor get a logarithmic axis.
const LINEAR_SPAN = 8;
const PREFIXES = [[1e15, "P"], [1e12, "T"], [1e9, "G"], [1e6, "M"], [1e3, "k"]];

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

const rule = (kind, x1, y1, x2, y2) => shape("line", { class: kind, x1, y1, x2, y2 });
const write = (text, x, y, anchor, kind = "") => shape("text", { x, y, "text-anchor": anchor, class: kind }, text);
const extent = (text) => text.length * CHARACTER;

// The size of the unit that suits `value`, and its name with the space before it.
function unitOf(quantity, value) {
  const rate = { flops: "FLOP/s", bytes: "B/s" }[quantity];
  if (!rate && quantity !== "time") return [1, quantity === "index" ? "" : "%"];
  const [size, name] = rate ? PREFIXES.find(([least]) => value >= least) ?? [1, ""] : timeUnit(value);
  return [size, ` ${name}${rate ?? ""}`];
}

function amount(quantity, value) {
  const [size, unit] = unitOf(quantity, value);
  return `${quantity === "relative" && value > 0 ? "+" : ""}${fourDigits(value / size)}${unit}`.replace("-", "−");
}

// A vertical axis for these points: its range, and each tick's value and text.
function axisFor(points, quantity) {
  const high = points.reduce((most, point) => Math.max(most, point.high), -Infinity);
  const low = quantity === "error" ? 0 : points.reduce((least, point) => Math.min(least, point.low), Infinity);
  if (["time", "flops", "bytes"].includes(quantity) && high > low * LINEAR_SPAN) {
    const margin = Math.log10(high / low) * 0.14;
    const range = [Math.log10(low) - margin, Math.log10(high) + margin];
    const decades = Array.from({ length: Math.ceil(range[1] - range[0]) + 1 }, (_, index) => 10 ** (Math.floor(range[0]) + index));
    const values = decades.flatMap((decade) => (range[1] - range[0] < 3 ? [1, 2, 5] : [1]).map((digit) => digit * decade));
    const tick = (value) => [value, Number((value / unitOf(quantity, value)[0]).toPrecision(3)) + unitOf(quantity, value)[1]];
    return { is_logarithmic: true, range, ticks: values.filter((value) => value > 10 ** range[0] && value < 10 ** range[1]).map(tick) };
  }
  // An axis spans a few percent at least, or noise would look like a change.
  const margin = Math.max((high - low) * 0.14, ((quantity === "relative" ? 4 : high * 0.04 || 1) - (high - low)) / 2);
  const range = [quantity === "error" ? 0 : low - margin, high + margin];
  const decade = 10 ** Math.floor(Math.log10((range[1] - range[0]) / 8));
  const step = [1, 2, 5, 10].map((digit) => digit * decade).find((step) => (range[1] - range[0]) / step <= 8);
  const [size, unit] = unitOf(quantity, high);
  const decimals = Math.min(20, Math.max(0, -Math.floor(Math.log10(step / size) + 1e-6)));
  const first = Math.ceil(range[0] / step);
  const values = Array.from({ length: Math.floor(range[1] / step) - first + 1 }, (_, index) => (first + index) * step);
  return { is_logarithmic: false, range, ticks: values.map((value) => [value, `${(value / size).toFixed(decimals)}${unit}`.replace("-", "−")]) };
}

// Turns places from `from` to `to`, and values, into the pixels of a `frame`, and pixels back into places.
function scaleFor({ start, end, range, is_logarithmic }, from, to) {
  const width = (end[0] - start[0]) / (to - from + 1);
  return {
    x: (place) => start[0] + (place - from + 0.5) * width,
    y: (value) => end[1] - ((is_logarithmic ? Math.log10(value) : value) - range[0]) / (range[1] - range[0]) * (end[1] - start[1]),
    place: (x) => Math.min(to, Math.max(from, from + Math.floor((x - start[0]) / width))),
    width,
  };
}

// A line through `pixels`, with its marker on every `stride`th from the last.
function lineShape(line, pixels, stride = 1) {
  const marker = ([x, y]) => shape("polygon", { points: line.marker.map(([right, down]) => [x + right, y + down]) });
  const marked = line.role === "ceiling" ? [] : pixels.filter((_, index) => (pixels.length - 1 - index) % stride === 0);
  const path = pixels.length === 1 ? [-14, 14].map((right) => [pixels[0][0] + right, pixels[0][1]]) : pixels;
  return shape("g", { class: `line ${line.role} colour-${line.colour}` }, shape("polyline", { points: path }), ...marked.map(marker));
}

// Makes a row in which a text is written only if it has room, inside the picture.
function textRow(frame, y, kind) {
  const taken = [];
  return (text, x, avoided = []) => {
    const half = extent(text) / 2;
    const centre = Math.max(MARGIN + half, Math.min(x, frame.width - MARGIN / 2 - half));
    const isFree = taken.every(([other, reach]) => Math.abs(other - centre) > half + reach + MARGIN * 1.5);
    if (!text || !isFree || avoided.some((other) => Math.abs(other - centre) <= half)) return [];
    taken.push([centre, half]);
    return [write(text, centre, y, "middle", kind)];
  };
}

// As in the picture, the nights of steps are named first, and no label stands under another night's ring.
function placeNames({ places, from, to }, frame, scale, rings) {
  const foot = frame.end[1];
  const [label, day] = [textRow(frame, foot + 15, "ink"), textRow(frame, foot + 31)];
  return [...rings, ...Array.from({ length: to - from + 1 }, (_, back) => to - back)].flatMap((place) => {
    const x = scale.x(place);
    const named = label(places[place].label.slice(0, 20), x, rings.filter((ring) => ring !== place).map(scale.x));
    return named.length ? [rule("axis", x, foot, x, foot + 5), ...named, ...day(places[place].day ?? "", x)] : [];
  });
}

function markShapes({ marks, releases, from, to }, frame, scale) {
  const rows = [["mark", marks, ""], ["release", releases, "ink"]].filter(([, texts]) => Object.keys(texts).length);
  return rows.flatMap(([kind, texts, ink], above) => {
    const row = textRow(frame, frame.start[1] - 15 - 20 * above, ink);
    return Object.entries(texts).filter(([place]) => place >= from && place <= to).reverse().flatMap(([place, text]) => {
      const x = scale.x(Number(place));
      return [rule(kind, x, frame.start[1] - 6, x, frame.end[1]), ...row([text].flat().join(", ").slice(0, 30), x)];
    });
  });
}

// Returns the shapes of a `view`, and the scale that they are drawn to.
function paint(view, picture) {
  const points = view.lines.flatMap((line) => line.points);
  const paper = shape("rect", { class: "paper", y: 30, width: picture.width, height: picture.crop });
  if (!points.length) return { shapes: [paper, write("No line is shown here.", MARGIN, 40, "start")], scale: scaleFor(picture, view.from, view.to) };
  const axis = axisFor(points, view.quantity);
  const left = MARGIN + 10 + Math.max(0, ...axis.ticks.map(([, text]) => extent(text)));
  const frame = { ...picture, ...axis, start: [left, picture.start[1]] };
  const scale = scaleFor(frame, view.from, view.to);
  const at = (point, field = "value") => [scale.x(point.place), scale.y(point[field])];
  const lines = view.lines.filter((line) => line.points.length).map((line) => {
    const made = lineShape(line, line.points.map((point) => at(point)), scale.width >= 20 ? 1 : Math.ceil(80 / scale.width));
    const outline = [...line.points.map((point) => at(point, "high")), ...line.points.map((point) => at(point, "low")).reverse()];
    if (line.role === "own") made.prepend(shape("polygon", { class: "band", points: outline }));
    return made;
  });
  const steps = points.filter((point) => point.step).sort((a, b) => Math.abs(Math.log(b.step)) - Math.abs(Math.log(a.step)));
  const shapes = [
    paper,
    write(view.caption + (axis.is_logarithmic ? " (log scale)" : ""), MARGIN, 40, "start"),
    ...axis.ticks.flatMap(([value, text]) => [rule("rule", left, scale.y(value), frame.end[0], scale.y(value)), write(text, left - 6, scale.y(value), "end")]),
    rule("axis", left, frame.end[1], ...frame.end),
    ...placeNames(view, frame, scale, steps.map((point) => point.place)),
    ...markShapes(view, frame, scale),
    ...lines,
    ...steps.map((point) => shape("circle", { class: "ring", cx: at(point)[0], cy: at(point)[1], r: 7 })),
  ];
  return { shapes, scale };
}
