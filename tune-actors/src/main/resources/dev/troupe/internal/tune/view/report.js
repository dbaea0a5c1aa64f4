// The report's sections, from the data that ReportData writes.

const PAGE_ROWS = 25, MAX_LINES = 1000, BEST_LINES = 100;
const metric = data.metrics[0];
const scored = trial => trial.state !== "failed" && trial.metrics[0] != null && !Number.isNaN(trial.metrics[0]);

// Best first.
const trials = data.trials.map(([number, id, state, iterations, failures, ...values], i) => ({
  number, id, state, iterations, failures,
  metrics: values.slice(0, data.metrics.length),
  params: values.slice(data.metrics.length).map(value => (Array.isArray(value) ? data.texts[value[0]] : value)),
  rank: i / Math.max(1, data.trials.length - 1),
  tip: `${id} (${state}): ${metric} = ${show(values[0])}`,
}));
const best = data.hasBest ? trials[0] : null;
if (best) best.best = true;
const objectives = data.metrics.slice(0, data.directions.length);
const onFront = new Set(data.front), infeasible = new Set(data.infeasible);
for (const trial of trials) if (!scored(trial) || infeasible.has(trial.number)) trial.rank = 1;

const section = (id, title, controls, ...content) =>
  html("section", { id }, html("header", {}, html("h2", {}, title), ...controls), ...content);

function heading() {
  const states = Object.entries(data.states).map(([state, n]) => `${n.toLocaleString("en")} ${state}`).join(", ");
  const planned = data.planned > data.total ? ` of ${data.planned.toLocaleString("en")} planned` : "";
  return html("header", {},
    html("h1", {}, data.name),
    note([objectives.map((name, i) => `${data.directions[i].replace("m", "M")}s ${name}`).join(" · ")
        + (data.byBest ? ", at each trial's best iteration" : ""),
      ...data.constraints,
      count(data.total, "trial") + planned + (states ? ` (${states})` : ""),
      count(data.reports, "iteration"), data.elapsed].join(" · ")),
    trials.length < data.total
      ? note(`This page holds ${count(trials.length, "trial")}: the best, and an even sample of the rest. results.csv has all.`)
      : null,
    data.columnsLeftOut ? note(`${count(data.columnsLeftOut, "more column")} can be found in results.csv.`) : null);
}

function bestTrial() {
  if (!best) {
    return section("best", "No best trial", [],
      note(infeasible.size ? "No completed trial meets the constraints." : data.total ? (data.states.completed ? `No completed trial has a number for ${metric}.`
        : `No trial has a number for ${metric} without having failed.`) : "No trial has started."));
  }
  const facts = (kind, names, values, spell) => html("dl", { class: kind }, names.map((name, i) =>
    values[i] == null ? null : html("div", {}, html("dt", {}, name), html("dd", {}, spell(values[i])))));
  return section("best", `Best trial: ${best.id}`, [note(`${best.state}, ${count(best.iterations, "iteration")}`)],
    facts("scores", data.metrics, best.metrics, show),
    facts("", data.parameters.map(each => each.name), best.params, String));
}

// A chart with a switch for its scale. values() gives the finite values on it, and draw(log) its content.
function switchable(id, title, controls, values, draw) {
  const body = html("div"), log = html("input", { type: "checkbox", change: () => redraw() });
  const redraw = () => body.replaceChildren(...draw(log.checked));
  const reset = () => {
    log.disabled = !positive(values());
    log.checked = wantsLog(values());
    redraw();
  };
  for (const control of controls) control.addEventListener("change", reset);
  reset();
  return section(id, title, [...controls, html("label", {}, log, " log scale")], body);
}

// A value that is not finite breaks the line, and a point with no neighbour is a dot.
function curveMarks(trial, points, at) {
  const runs = [[]];
  for (const [x, y] of points) {
    if (Number.isFinite(y)) runs.at(-1).push(at(x, y));
    else runs.push([]);
  }
  const lines = runs.filter(run => run.length > 1).map(run => "M" + run.join("L")).join("");
  const dots = runs.filter(run => run.length === 1).map(run => `M${run[0]}h0`).join("");
  return [lines ? trialPath(trial, lines, "", trial.tip) : null, dots ? trialPath(trial, dots, "dot", trial.tip) : null];
}

function learningCurves() {
  const drawn = trials.filter(trial => data.curves[trial.number]).reverse();
  const choice = html("select", { "aria-label": "metric" }, data.metrics.map(name => html("option", {}, name)));
  const points = trial => {
    const flat = data.curves[trial.number][choice.selectedIndex];
    return Array.from({ length: flat.length / 2 }, (_, i) => [flat[2 * i], flat[2 * i + 1]]);
  };
  const values = () => drawn.flatMap(points).map(([, y]) => y).filter(Number.isFinite);
  return switchable("curves", "Learning curves", data.metrics.length > 1 ? [choice] : [], values, log => {
    const name = data.metrics[choice.selectedIndex], all = drawn.flatMap(points), ys = values();
    if (!ys.length) return [note(`There is no finite value of ${name} to draw.`)];
    const remarks = [
      best ? "Orange is the best trial; the bluer, the better." : "",
      drawn.length < trials.filter(trial => trial.iterations).length
        ? `${count(drawn.length, "trial")} drawn: the best, and an even sample.` : "",
      data.thinnedTo ? `Long curves are thinned to ${data.thinnedTo} points.` : "",
      ys.length < all.length ? `Not drawn: ${count(all.length - ys.length, "NaN or infinite value")}.` : ""];
    return [
      plot(all.map(([x]) => x), ys, log, "iteration", name, at => drawn.flatMap(trial => curveMarks(trial, points(trial), at))),
      note(remarks.join(" "))];
  });
}

function bestSoFar() {
  const drawn = trials.filter(trial => scored(trial) && Number.isFinite(trial.metrics[0])).reverse();
  const steps = data.steps.map(([from, value], i) => [from, value, data.steps[i + 1]?.[0] ?? data.total])
    .filter(([, value]) => Number.isFinite(value));
  const values = () => [...drawn.map(trial => trial.metrics[0]), ...steps.map(([, value]) => value)];
  return switchable("progress", "Best so far", [], values, log => {
    if (!drawn.length) return [note(`There is no finite value of ${metric} to draw.`)];
    const missing = trials.length - drawn.length;
    const stairs = at => steps.map(([from, value, to], i) => `${i ? "L" : "M"}${at(from, value)}L${at(to, value)}`);
    return [
      plot([1, data.total], values(), log, "trial, in order of creation", metric, at => [
        svg("g", { class: drawn.length > 1000 ? "crowded" : "" },
          drawn.map(trial => trialPath(trial, `M${at(trial.number, trial.metrics[0])}h0`, "dot", trial.tip))),
        svg("path", { class: "record", d: stairs(at).join("") })]),
      note(`A dot is a trial's ${data.byBest ? "best" : "last"} value.` + (missing ? ` Not drawn: ${count(missing, "trial")} with a failure or no finite value.` : ""))];
  });
}

function front() {
  if (objectives.length < 2) return null;
  const choice = html("select", { "aria-label": "objective" }, objectives.slice(1).map(name => html("option", {}, name)));
  const up = trial => trial.metrics[choice.selectedIndex + 1];
  const drawn = () => trials.filter(trial => scored(trial) && Number.isFinite(trial.metrics[0]) && Number.isFinite(up(trial)))
    .sort((a, b) => onFront.has(a.number) - onFront.has(b.number));
  return switchable("front", "Front", objectives.length > 2 ? [choice] : [], () => drawn().map(up), log => {
    const all = drawn(), name = objectives[choice.selectedIndex + 1];
    if (!all.length) return [note("No trial has finite values to draw.")];
    const dot = (trial, at) => trialPath({ ...trial, rank: 1, best: onFront.has(trial.number) }, `M${at(trial.metrics[0], up(trial))}h0`,
      infeasible.has(trial.number) ? "dot infeasible" : "dot", `${trial.tip}, ${name} = ${show(up(trial))}`);
    return [
      plot(all.map(trial => trial.metrics[0]), all.map(up), log, metric, name, at => all.map(trial => dot(trial, at))),
      note(`Orange is the front: ${count(onFront.size, "trial")} that no other beats on every objective.`
        + (infeasible.size ? " The smallest dots break a constraint." : ""))];
  });
}

function importance() {
  if (data.importance.length < 2) return null;
  return section("importance", "What mattered", [],
    html("div", { class: "shares" }, data.importance.flatMap(([name, share]) => [
      html("span", {}, name), html("progress", { value: share, "aria-label": name }), html("span", {}, `${Math.round(100 * share)}%`)])),
    note(`Each parameter's share in how ${metric} varies over the space, by a model of the trials.`));
}

function coordinates(filtered) {
  const title = "Parallel coordinates";
  if (!trials.length || !data.parameters.length) return section("parallel", title, [], note("There are no parameters to draw."));
  const score = trial => (scored(trial) ? trial.metrics[0] : null);
  const axes = data.parameters.map((parameter, i) => ({ ...parameter, value: trial => trial.params[i] }));
  axes.push({ name: metric, scale: wantsLog(trials.map(score).filter(Number.isFinite)) ? "log" : "linear", value: score });
  const stride = trials.length > MAX_LINES ? Math.ceil((trials.length - BEST_LINES) / (MAX_LINES - BEST_LINES)) : 1;
  const drawn = trials.filter((_, i) => i < BEST_LINES || i % stride === 0).reverse();
  return section("parallel", title, [],
    html("div", { class: "scroll" }, parallel(axes, drawn, trials, filtered)),
    note("Drag along an axis to filter the lines and the table; click it to clear. "
      + "“none” is a parameter that the trial does not have, a failure, or a value that is not finite."
      + (stride > 1 ? ` ${count(drawn.length, "trial")} drawn: the best, and an even sample.` : "")));
}

function trialsTable() {
  const columns = [
    ["trial", trial => trial.id], ["status", trial => trial.state], ["iterations", trial => trial.iterations],
    ...(objectives.length > 1 ? [["front", trial => (onFront.has(trial.number) ? "yes" : null)]] : []),
    ...(data.constraints.length ? [["constraints", trial => (infeasible.has(trial.number) ? "broken" : scored(trial) ? "met" : null)]] : []),
    ...(trials.some(trial => trial.failures) ? [["failures", trial => trial.failures]] : []),
    ...data.metrics.map((name, i) => [name, trial => trial.metrics[i]]),
    ...data.parameters.map(({ name }, i) => [name, trial => trial.params[i]]),
  ].map(([name, value]) => ({ name, value, kind: trials.some(trial => typeof value(trial) === "string") ? "" : "number" }));
  let rows = trials, page = 0, sortedBy = null, direction = 1;
  const body = html("tbody"), place = html("span");
  const turn = (label, by) => html("button", { click: () => { page += by; redraw(); } }, label);
  const previous = turn("Previous", -1), next = turn("Next", 1);
  const heads = columns.map(column => html("th", { class: column.kind, scope: "col" }, html("button", {
    title: column.name,
    click: () => { direction = sortedBy === column ? -direction : 1; sortedBy = column; arrange(rows); },
  }, column.name)));

  function arrange(chosen) {
    // What is missing or NaN is last in both directions.
    const blank = value => value == null || Number.isNaN(value);
    const order = (a, b) => (blank(a) || blank(b) ? blank(a) - blank(b) : direction * compare(a, b));
    rows = sortedBy ? [...chosen].sort((a, b) => order(sortedBy.value(a), sortedBy.value(b))) : chosen;
    page = 0;
    heads.forEach((head, i) =>
      head.setAttribute("aria-sort", columns[i] !== sortedBy ? "none" : direction > 0 ? "ascending" : "descending"));
    redraw();
  }

  function redraw() {
    const from = page * PAGE_ROWS, shown = rows.slice(from, from + PAGE_ROWS);
    body.replaceChildren(...shown.map(trial => html("tr", { class: trial.best ? "best" : trial.state },
      columns.map(({ value, kind }) => html("td", { class: kind, title: value(trial) ?? "" }, show(value(trial)))))));
    place.textContent = (shown.length ? `${from + 1}–${from + shown.length} of ` : "") + rows.length.toLocaleString("en")
      + (rows.length < trials.length ? " that pass the filter" : "");
    previous.disabled = page === 0;
    next.disabled = from + PAGE_ROWS >= rows.length;
    previous.hidden = next.hidden = rows.length <= PAGE_ROWS;
  }

  arrange(trials);
  return {
    filter: passes => arrange(trials.filter(passes)),
    element: section("trials", "Trials", [place, previous, next],
      html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, heads)), body))),
  };
}

function failures() {
  if (!data.errors.length) return null;
  return section("failures", "Failures", [],
    data.errors.map(error => html("details", data.errors.length <= 3 ? { open: "" } : {},
      html("summary", {}, html("b", {}, count(error.count, "trial")), " ", shorten(error.text.split("\n")[0], 300)),
      note(error.trials.join(", ") + (error.count > error.trials.length ? ` and ${error.count - error.trials.length} more` : "")),
      error.text.includes("\n") || error.text.length > 300 ? html("pre", {}, error.text) : null)),
    data.errorsLeftOut ? note(`${count(data.errorsLeftOut, "more error")} can be found in results.csv.`) : null);
}

document.title = data.name;
const main = fill(document.querySelector("main"), {}, [heading(), bestTrial()]);
if (trials.length) {
  const table = trialsTable();
  fill(main, {}, [
    html("div", { class: "pair" }, learningCurves(), bestSoFar(), front(), importance()),
    coordinates(table.filter), table.element, failures()]);
}
