// The metric of each trial, by iteration.

import { WHOLE, axis, chart } from './chart.js';
import { h } from './dom.js';
import { measure } from './format.js';
import { empty, legend } from './parts.js';
import { colour } from './theme.js';

/** In the order of painting. */
const LOOKS = [
  { tone: 'muted', label: 'Others', opacity: 0.45, width: 1 },
  { tone: 'bad', label: 'Failed', opacity: 0.7, width: 1 },
  { tone: 'busy', label: 'Running', opacity: 1, width: 1.5 },
  { tone: 'good', label: 'Best', opacity: 1, width: 2.5 },
  { tone: 'wary', label: 'Highlighted', opacity: 1, width: 2.5 },
];

export function curves({ metric, best }, trials, chosen, logarithmic) {
  const lookOf = ({ id, state }) => [true, state === 'failed', state === 'running', id === best?.id, id === chosen].lastIndexOf(true);
  const lines = trials.filter(trial => trial.curve.length > 0)
    .map(trial => ({ look: lookOf(trial), dot: trial.curve.length === 1, curve: trial.curve }))
    .sort((a, b) => a.look - b.look);
  if (lines.length === 0) return empty(`No trial has reported a finite ${metric} yet`);
  const data = uPlot.join(lines.map(({ curve }) => [curve.map(point => point[0]), curve.map(point => point[1])]));
  const shape = `${logarithmic} ${lines.map(line => line.look + line.dot.toString())}`;
  const used = LOOKS.filter((_, look) => lines.some(line => line.look === look));
  return [
    chart(`${metric} by iteration, for each trial. The table of trials has the last values.`,
      { height: 320, data, shape, options: () => options(metric, lines, logarithmic) }),
    h('div.footnote.readout', legend(used.toReversed().map(({ tone, label }) => [tone, label])), h('span', 'Press a trial below to highlight its curve.')),
  ];
}

function options(metric, lines, logarithmic) {
  const series = lines.map(({ look, dot }) => {
    const { tone, opacity, width } = LOOKS[look];
    return { stroke: colour(tone, opacity), width, spanGaps: true, points: { show: dot, size: 6, fill: colour(tone, opacity) } };
  });
  return {
    series: [{}, ...series],
    scales: {
      x: { time: false, range: (_, first, last) => (first === last ? [first - 1, last + 1] : [first, last]) },
      y: { distr: logarithmic ? 3 : 1 },
    },
    axes: [
      axis({ label: 'iteration', incrs: WHOLE }),
      axis({ label: metric, size: 64, values: (_, ticks) => ticks.map(tick => (tick === null ? null : measure(tick))) }),
    ],
    cursor: { show: false },
  };
}
