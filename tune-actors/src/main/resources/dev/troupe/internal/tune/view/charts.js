// Elements, scales and the two kinds of chart. Text is only ever appended as a text node.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child != null) element.append(child);
  return element;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const note = text => html("p", {}, text);
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const shorten = (text, length) => ([...text].length > length ? [...text].slice(0, length - 1).join("") + "…" : text);
const extent = values => values.reduce(([low, high], v) => [Math.min(low, v), Math.max(high, v)], [Infinity, -Infinity]);

function show(value, digits = 5) {
  if (value == null) return "–";
  if (!Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  if (size >= 1e4 && size < 1e7 && digits < 6) return String(Math.round(value));
  // 0.999999 is not yet 1.
  while (size < 1e4 && digits < 12 && !Number.isInteger(value) && Number.isInteger(Number(value.toPrecision(digits)))) digits++;
  const rounded = Number(value.toPrecision(digits));
  return size !== 0 && (size < 1e-3 || size >= 1e7) ? rounded.toExponential().replace("+", "") : String(rounded);
}

function compare(a, b) {
  // A listed number is text here, as it keeps its spelling.
  const apart = Number(a) - Number(b);
  if (apart) return Math.sign(apart);
  if (typeof a !== typeof b) return typeof a === "number" ? -1 : 1;
  return typeof a === "number" ? (a > b) - (a < b) : a.localeCompare(b, "en", { numeric: true });
}

function evenTicks(low, high, whole) {
  const rough = high / 7 - low / 7;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(whole ? 1 : 0, power * [1, 2, 5, 10].find(factor => power * factor >= rough * 0.8));
  const first = Math.ceil(low / step - 1e-9);
  const ticks = Array.from({ length: 10 }, (_, i) => (first + i) * step).filter(tick => tick <= high + step * 1e-9);
  return ticks.length ? [...new Set(ticks)] : [low, high];
}

function logTicks(low, high, whole) {
  const first = Math.floor(Math.log10(low)), decades = Math.ceil(Math.log10(high)) - first;
  const stride = Math.ceil(decades / 7), factors = decades <= 3 ? [1, 2, 5] : [1], ticks = [];
  for (let power = first; power <= first + decades; power += stride) {
    ticks.push(...factors.map(factor => Number(`${factor}e${power}`)).filter(tick => tick >= low && tick <= high));
  }
  return ticks.length > 2 ? ticks : evenTicks(low, high, whole);
}

// A scale has at(value), from 0 to 1, and ticks, each a value and its label.
function numberScale(values, log) {
  const [low, high] = extent(values);
  if (!(low < high)) return { at: () => 0.5, ticks: values.length ? [[low, show(low)]] : [] };
  // Halves keep the distance between the largest doubles finite.
  const warp = log ? Math.log : value => value / 2;
  const ticks = (log ? logTicks : evenTicks)(low, high, values.every(Number.isInteger));
  return {
    at: value => (warp(value) - warp(low)) / (warp(high) - warp(low) || 1),
    ticks: ticks.map(tick => [tick, show(tick, 12)]),
  };
}

function categoryScale(values) {
  const sorted = [...new Set(values)].sort(compare), places = new Map(sorted.map((value, i) => [value, i]));
  const stride = Math.ceil(sorted.length / 18);
  return {
    at: value => (sorted.length > 1 ? places.get(value) / (sorted.length - 1) : 0.5),
    ticks: sorted.filter((_, i) => i % stride === 0).map(value => [value, show(value)]),
  };
}

const positive = values => values.length > 0 && values.every(value => value > 0);
const wantsLog = values => positive(values) && extent(values)[1] / extent(values)[0] > 100;
const point = (x, y) => `${x.toFixed(1)} ${y.toFixed(1)}`;

function trialPath(trial, d, kind, tip) {
  const style = `--rank:${Math.round(100 * Math.sqrt(trial.rank))}%`;
  return svg("path", { d, style, class: `trial ${kind} ${trial.best ? "best" : ""}` }, svg("title", {}, tip));
}

// draw(at) returns the marks, given a function from data to a point on the chart.
function plot(xs, ys, log, xName, yName, draw) {
  const x = numberScale(xs, false), y = numberScale(ys, log);
  const left = 18 + 7 * Math.max(3, ...y.ticks.map(([, label]) => label.length));
  const px = value => left + 8 + (540 - left) * x.at(value), py = value => 276 - 244 * y.at(value);
  return svg("svg", { viewBox: "0 0 572 324", role: "img", "aria-label": `${yName} by ${xName}` },
    y.ticks.flatMap(([value, label]) => [
      svg("path", { class: "grid", d: `M${left} ${py(value)}H564` }),
      svg("text", { x: left - 6, y: py(value) + 4, "text-anchor": "end" }, label)]),
    svg("path", { class: "axis", d: `M${left} 284H564` }),
    x.ticks.map(([value, label]) => svg("text", { x: px(value), y: 300, "text-anchor": "middle" }, label)),
    svg("text", { x: (left + 564) / 2, y: 319, "text-anchor": "middle" }, xName),
    svg("text", { class: "name", x: 2, y: 16 }, shorten(yName, 60)),
    draw((across, up) => point(px(across), py(up))));
}

// Each axis has a name, a scale's name and value(trial). filtered(test) hears of every change to the brushes.
function parallel(axes, drawn, all, filtered) {
  const TOP = 50, BOTTOM = 310, NONE = 344;
  const gap = Math.max(116, 1170 / axes.length), width = gap * axes.length, letters = Math.floor(gap / 8);
  const present = value => typeof value === "string" || Number.isFinite(value);
  const placed = axes.map((axis, i) => {
    const values = all.map(axis.value).filter(present);
    const listed = axis.scale === "choice" || values.some(value => typeof value === "string");
    const log = !listed && axis.scale === "log" && positive(values);
    const scale = listed ? categoryScale(values) : numberScale(values, log);
    const y = value => (present(value) ? BOTTOM - (BOTTOM - TOP) * scale.at(value) : NONE);
    return { ...axis, log, y, ticks: scale.ticks, x: gap * (i + 0.5), gaps: values.length < all.length, brush: null };
  });
  const passes = trial => placed.every(({ brush, y, value }) =>
    !brush || (y(value(trial)) >= Math.min(...brush) && y(value(trial)) <= Math.max(...brush)));
  const paths = drawn.map(trial => trialPath(trial,
    "M" + placed.map(axis => point(axis.x, axis.y(axis.value(trial)))).join("L") + "h0",
    axes.length > 1 ? "" : "dot", trial.tip));
  const chart = svg("svg", {
    viewBox: `0 0 ${width} 360`, style: `min-width:${Math.round(116 * axes.length)}px`,
    role: "img", "aria-label": "parallel coordinates",
  }, svg("g", { class: drawn.length > 300 ? "crowded" : "" }, paths));

  for (const axis of placed) {
    const mark = svg("rect", { class: "brush", x: axis.x - 8, width: 16 });
    const height = event => new DOMPoint(event.clientX, event.clientY).matrixTransform(chart.getScreenCTM().inverse()).y;
    const label = (y, text) => svg("text", { class: "tick", x: axis.x - 6, y: y + 4, "text-anchor": "end" }, text);
    let start = null;
    const drag = event => {
      if (start === null) return;
      const end = height(event);
      axis.brush = Math.abs(end - start) > 3 ? [start, end] : null;
      fill(mark, { y: Math.min(start, end), height: axis.brush ? Math.abs(end - start) : 0 }, []);
      drawn.forEach((trial, i) => paths[i].classList.toggle("out", !passes(trial)));
    };
    const drop = () => { start = null; filtered(passes); };
    fill(chart, {}, [
      svg("path", { class: "axis", d: `M${axis.x} ${TOP}V${BOTTOM}` + axis.ticks.map(([v]) => `M${axis.x} ${axis.y(v)}h-3`).join("") }),
      svg("text", { class: "name", x: axis.x, y: 18, "text-anchor": "middle" }, shorten(axis.name, letters), svg("title", {}, axis.name)),
      axis.log ? svg("text", { x: axis.x, y: 33, "text-anchor": "middle" }, "log") : null,
      axis.ticks.map(([value, text]) => label(axis.y(value), shorten(text, Math.max(8, axis === placed[0] ? letters >> 1 : letters)))),
      axis.gaps ? label(NONE, "none") : null,
      mark,
      svg("rect", {
        class: "grip", x: axis.x - 12, y: TOP - 12, width: 24, height: NONE - TOP + 24,
        pointerdown: event => { event.preventDefault(); start = height(event); event.target.setPointerCapture(event.pointerId); drag(event); },
        pointermove: drag, pointerup: drop, pointercancel: drop,
      })]);
  }
  return chart;
}
