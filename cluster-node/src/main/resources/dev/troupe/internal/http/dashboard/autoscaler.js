// The autoscaler's decisions, beside the demand and supply that led to them.

import { WHOLE, axis, chart } from './chart.js';
import { h } from './dom.js';
import { clock, number } from './format.js';
import { badge, card, empty, figures, footnote, heading, legend, loaded, withJobLinks } from './parts.js';
import { colour } from './theme.js';

const SPANS = [['5 min', 300], ['1 hour', 3600], ['All', Infinity]];

export function autoscalerPage(_, draw) {
  let span = Infinity;
  let pointed = null;
  const choices = () => h('div.choices', { role: 'group', 'aria-label': 'Time span' }, SPANS.map(([label, seconds]) =>
    h('button', { type: 'button', 'aria-pressed': span === seconds, onclick: () => { span = seconds; draw(); } }, label)));
  const point = time => {
    if (time === pointed) return;
    pointed = time;
    queueMicrotask(draw);
  };
  return {
    routes: () => ['load', 'events'],
    view: feed => [
      heading('Autoscaler'),
      loaded(feed, 'load', ({ samples }) => [
        samples.length > 0 && totals(samples.at(-1)),
        h('div.beside',
          card('Demand and supply', choices(), course(samples, feed.now, span, pointed, point)),
          card('Decisions', 'Newest first', loaded(feed, 'events', decisions))),
      ]),
    ],
  };
}

const totals = ({ nodes, total, used, wanted }) => figures(
  ['Nodes', number(nodes), 'in the cluster'],
  ['Supply', number(total), 'CPUs'],
  ['In use', number(used), 'CPUs'],
  ['Wanted', number(wanted), 'CPUs, by waiting work']);

const secondsOf = sample => Date.parse(sample.time) / 1000;

function course(samples, nowMs, span, pointed, point) {
  if (samples.length === 0) return empty('Nothing has been measured yet');
  const end = Math.max(nowMs / 1000, secondsOf(samples.at(-1)) + 1);
  const start = Math.max(secondsOf(samples[0]), end - span);
  const at = time => samples.findLast(sample => secondsOf(sample) <= time) ?? samples[0];
  // A sample holds until the next, so the line runs from edge to edge.
  const times = [start, ...samples.map(secondsOf).filter(time => time > start), end];
  const rows = times.map(at);
  const data = [times, rows.map(row => row.used + row.wanted), rows.map(row => row.used), rows.map(row => row.total)];
  const shown = at(pointed ?? end);
  return [
    chart('CPUs over time: demand, use and supply', { height: 340, data, options: () => options(point) }),
    h('div.footnote.readout',
      legend([['wary', `Demand ${number(shown.used + shown.wanted)}`], ['busy', `In use ${number(shown.used)}`], ['good', `Supply ${number(shown.total)}`]]),
      h('span', `CPUs at ${clock(1000 * (pointed ?? end))}`)),
    footnote('Demand is what is in use, plus what waiting work asks for.'),
  ];
}

function options(point) {
  const line = (tone, opacity, more) =>
    ({ stroke: colour(tone), fill: colour(tone, opacity), width: 2, paths: uPlot.paths.stepped({ align: 1 }), points: { show: false }, ...more });
  return {
    series: [{}, line('wary', 0.1), line('busy', 0.25), line('good', 0, { dash: [6, 4] })],
    scales: { y: { range: (_, __, most) => [0, Math.max(1, most) * 1.1] } },
    axes: [axis({ space: 76, values: (_, ticks) => ticks.map(tick => clock(1000 * tick)) }), axis({ size: 52, incrs: WHOLE })],
    cursor: { y: false, points: { show: false }, drag: { x: false } },
    hooks: { setCursor: [plot => point(plot.cursor.left < 0 ? null : Math.round(plot.posToVal(plot.cursor.left, 'x')))] },
  };
}

function decisions(listing) {
  const events = listing.events.filter(({ kind }) => !kind.startsWith('job-'));
  if (events.length === 0) return empty('No decisions yet', 'Launches, joins, drains and losses appear here, each with its reason.');
  return h('ol.events', { tabindex: 0, 'aria-label': 'Decisions' }, events.toReversed().map(({ time, kind, subject, reason }) =>
    h('li', { key: `${time} ${kind} ${subject}` },
      h('div', badge(kind), h('strong', subject), h('time', { datetime: time }, clock(time))),
      reason && h('p', withJobLinks(reason)))));
}
