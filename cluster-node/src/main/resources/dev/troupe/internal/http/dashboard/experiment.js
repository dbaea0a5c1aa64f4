// One experiment: its best trial, its curves and a table of its trials.

import { curves } from './curves.js';
import { h } from './dom.js';
import { begun, goal, summary } from './experiments.js';
import { front } from './front.js';
import { NONE, duration, measure, number, parameter } from './format.js';
import { JOBS, badge, card, empty, figures, footnote, heading, jobLink, loaded, table } from './parts.js';

export function experimentPage(id, draw) {
  const job = id.replace(/-\d+$/, '');
  const EXPERIMENTS = `experiments?job=${job}`;
  const TRIALS = `trials?job=${job}&limit=10000`;
  let chosen = null;
  let ranked = true;
  let logarithmic = false;
  const toggle = (label, pressed, change, more) =>
    h('button', { type: 'button', 'aria-pressed': pressed, onclick: () => { change(); draw(); }, ...more }, label);

  function trialTable(experiment, trials) {
    const names = [...new Set(trials.flatMap(trial => Object.keys(trial.params)))].sort();
    const name = trial => [
      toggle(trial.id, chosen === trial.id, () => { chosen = chosen === trial.id ? null : trial.id; }, { class: 'trial', title: 'Highlight its curve' }),
      trial.id === experiment.best?.id && h('span.tag.good', 'best'),
      trial.front && trial.id !== experiment.best?.id && h('span.tag.good', 'front'),
      !trial.feasible && trial.value !== null && h('span.tag', 'infeasible'),
    ];
    return table('Trials', ranked ? trials.toSorted(byValue(experiment)) : trials, trial => trial.id, [
      { title: 'Trial', class: 'tight', cell: name },
      { title: 'State', cell: trial => badge(trial.state) },
      ...experiment.objectives.map((title, i) => ({ title, class: 'number', cell: ({ values }) => h('strong', { title: values[i] }, measure(values[i])) })),
      { title: 'Iterations', class: 'number', cell: trial => number(trial.iterations) },
      ...names.map(each => ({ title: each, class: 'number', cell: ({ params }) => h('span', { title: params[each] }, parameter(params[each] ?? NONE)) })),
      ...(trials.some(trial => trial.error) ? [{ title: 'Error', class: 'prose', cell: trial => trial.error }] : []),
    ], 'short');
  }

  function details(experiment, trials) {
    if (trials.length === 0) return card('Trials', null, empty('No trial has begun yet'));
    const positive = trials.every(trial => trial.curve.every(([, value]) => value > 0));
    return [
      experiment.objectives.length > 1 && card('Front', null, front(experiment, trials)),
      card('Curves', positive && toggle('Log scale', logarithmic, () => { logarithmic = !logarithmic; }),
        curves(experiment, trials, chosen, logarithmic && positive)),
      card('Trials', h('div.choices', { role: 'group', 'aria-label': 'Order' },
        toggle('Best first', ranked, () => { ranked = true; }), toggle('As begun', !ranked, () => { ranked = false; })),
      trialTable(experiment, trials),
      begun(experiment) > trials.length && footnote(`These are the newest and the best of ${number(begun(experiment))}. The experiment's directory has all.`)),
    ];
  }

  function view(feed) {
    const experiment = feed.get(EXPERIMENTS).value?.experiments.find(each => each.id === id);
    if (!experiment) {
      return [heading('Experiment'), loaded(feed, EXPERIMENTS, () => empty('Not found', 'The cluster keeps only the experiments of recent jobs.'))];
    }
    const { best, planned } = experiment;
    return [
      heading(experiment.name, h('span', 'In job ', jobLink(feed, job)), experiment.state),
      figures(
        ['Best value', measure(best?.values[0]), goal(experiment)],
        ['Best trial', best?.id ?? NONE, best && Object.entries(best.params).map(([name, value]) => `${name}=${parameter(value)}`).join(', ')],
        ['Trials', number(begun(experiment)) + (planned ? ` of ${number(planned)}` : ''), summary(experiment)],
        ['Duration', duration(experiment.seconds)]),
      loaded(feed, TRIALS, ({ trials }) => details(experiment, trials.filter(trial => trial.experiment === id))),
    ];
  }

  return { routes: () => [EXPERIMENTS, TRIALS, JOBS], view };
}

/** The front or the best comes first, then completed trials, and last one that has failed or has no value. */
function byValue({ maximize }) {
  const tier = ({ state, value, feasible, front }) => (front ? -1 : state === 'failed' || value === null ? 3 : !feasible ? 2 : state === 'completed' ? 0 : 1);
  return (a, b) => tier(a) - tier(b) || (maximize ? b.value - a.value : a.value - b.value);
}
