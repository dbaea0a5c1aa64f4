// The trials by their first two objectives, with the front set off.

import { axis, chart } from './chart.js';
import { h } from './dom.js';
import { measure } from './format.js';
import { empty, legend } from './parts.js';
import { colour } from './theme.js';

/** In the order of painting. */
const LOOKS = [
  { tone: 'bad', label: 'Infeasible', size: 4, has: trial => !trial.feasible },
  { tone: 'muted', label: 'Others', size: 6, has: trial => trial.feasible && !trial.front },
  { tone: 'good', label: 'Front', size: 9, has: trial => trial.front },
];

export function front({ objectives: [across, up] }, trials) {
  const drawn = trials.filter(({ state, values }) => state !== 'failed' && Number.isFinite(values[0]) && Number.isFinite(values[1]))
    .sort((a, b) => a.values[0] - b.values[0]);
  if (drawn.length === 0) return empty(`No trial has reported a finite ${across} and ${up} yet`);
  const data = [drawn.map(trial => trial.values[0]), ...LOOKS.map(({ has }) => drawn.map(trial => (has(trial) ? trial.values[1] : null)))];
  return [
    chart(`${up} by ${across}, for each trial. The table of trials marks the front.`,
      { height: 320, data, shape: 'front', options: () => options(across, up) }),
    h('div.footnote.readout', legend(LOOKS.filter(({ has }) => drawn.some(has)).toReversed().map(({ tone, label }) => [tone, label]))),
  ];
}

function options(across, up) {
  const values = (_, ticks) => ticks.map(measure);
  const margin = (low, high) => (high - low) / 20 || Math.abs(low) / 20 || 1;
  return {
    series: [{}, ...LOOKS.map(({ tone, size }) => ({ stroke: colour(tone), paths: () => null, points: { show: true, size, fill: colour(tone) } }))],
    scales: { x: { time: false, range: (_, low, high) => [low - margin(low, high), high + margin(low, high)] } },
    axes: [axis({ label: across, values }), axis({ label: up, size: 64, values })],
    cursor: { show: false },
  };
}
