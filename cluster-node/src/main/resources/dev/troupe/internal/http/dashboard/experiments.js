// The list of experiments.

import { h } from './dom.js';
import { duration, measure, number, sum } from './format.js';
import { JOBS, badge, bar, card, empty, heading, jobLink, loaded, table } from './parts.js';

export const experimentsPage = () => ({
  routes: () => ['experiments', JOBS],
  view: feed => [
    heading('Experiments'),
    loaded(feed, 'experiments', ({ experiments }) => card('Recent experiments', null, experiments.length === 0
      ? empty('No recent job has run an experiment', ['Start one with ', h('code', 'troupe tune'), ', or with ', h('code', 'Experiment.run'), ' in a program.'])
      : table('Experiments', experiments.toReversed(), each => each.id, [
        { title: 'Experiment', class: 'name', cell: each => h('a', { href: `#/experiments/${each.id}` }, h('strong', each.name)) },
        { title: 'State', cell: each => badge(each.state) },
        { title: 'Trials', class: 'wide', cell: each => [progress(each), h('div.remark', summary(each))] },
        { title: 'Best', class: 'number', cell: each => [measure(each.best?.values[0]), h('div.remark', goal(each))] },
        { title: 'Duration', class: 'number', cell: each => duration(each.seconds) },
        { title: 'Job', cell: each => jobLink(feed, each.job) },
      ], 'stacks'))),
  ],
});

/** Each state of a trial, with its colour. */
export const STATES = [['completed', 'good'], ['stopped', 'muted'], ['failed', 'bad'], ['running', 'busy'], ['paused', 'wary'], ['interrupted', 'wary'], ['pending', 'free']];

export const goal = ({ maximize, metric }) => `${maximize ? 'highest' : 'lowest'} ${metric}`;

export const begun = ({ trials }) => sum(Object.values(trials), n => n);

const progress = experiment =>
  bar(Math.max(experiment.planned ?? 0, begun(experiment)), STATES.map(([state, tone]) => [tone, state, experiment.trials[state] ?? 0]));

export const summary = ({ trials }) =>
  STATES.filter(([state]) => trials[state] > 0).map(([state]) => `${number(trials[state])} ${state}`).join(', ') || 'none yet';
