// A job's ended attempts over time, in lanes for each node.

import { axis, chart } from './chart.js';
import { h } from './dom.js';
import { clock, count, duration, number } from './format.js';
import { card, empty, legend, loaded } from './parts.js';
import { colour } from './theme.js';

/** Returns a view of the trace at a route. Times are in seconds since the epoch. */
export function timeline(path, draw) {
  let zoom = null;
  let chosen = null;

  const actions = {
    zoom(range) {
      zoom = range;
      queueMicrotask(draw);
    },
    choose(span) {
      if (span === chosen) return;
      chosen = span;
      queueMicrotask(draw);
    },
  };

  function onKey(event, spans) {
    const at = spans.findIndex(span => same(span, chosen));
    const to = { ArrowRight: at + 1, ArrowLeft: at - 1, Home: 0, End: spans.length - 1 }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    if (to !== undefined) {
      actions.choose(spans[Math.max(0, Math.min(spans.length - 1, to))]);
      if (zoom && (chosen.end < zoom[0] || chosen.start > zoom[1])) actions.zoom(around(chosen));
    } else if (event.key === 'Enter' && chosen) {
      actions.zoom(around(chosen));
    } else if (event.key === 'Escape') {
      actions.zoom(null);
    } else {
      return;
    }
    event.preventDefault();
  }

  function content(trace, job) {
    const { spans, nodes, lanes } = layOut(trace.traceEvents);
    const { attempts, shown } = trace.otherData;
    if (spans.length === 0) return empty(attempts > 0 ? 'The cluster no longer has its attempts' : 'No attempt has ended yet');
    const zero = Math.min(spans[0].start, Date.parse(job.started) / 1000 || Infinity);
    const range = zoom ?? [spans[0].start, Math.max(spans[0].start + 1e-3, ...spans.map(span => span.end))];
    const data = [range.map(time => time - zero), [0, lanes]];
    const height = 48 + Math.min(480, Math.max(56, 18 * lanes));
    return [
      chart('Attempts over time. The arrow keys step through them, Enter zooms in and Escape out.',
        { height, data, spans, nodes, lanes, zero, chosen, options: () => options(actions) },
        { tabindex: 0, role: 'application', onkeydown: event => onKey(event, spans) }),
      h('div.footnote.readout',
        h('span', { 'aria-live': 'polite' }, chosen ? describe(chosen) : 'Point at an attempt, or use the arrow keys. Drag to zoom.'),
        h('span', shown < attempts ? `${number(shown)} of ${count(attempts, 'ended attempt')}` : count(shown, 'ended attempt'))),
    ];
  }

  return (feed, job) => card('Timeline',
    feed.get(path).value?.otherData.shown > 0 && [
      zoom && h('button', { type: 'button', onclick: () => actions.zoom(null) }, 'Zoom out'),
      legend([['good', 'Succeeded'], ['bad', 'Failed']]),
      h('a', { href: `/api/v1/${path}`, download: `trace-${job.id}.json` }, 'Download the trace'),
    ],
    feed.get(path).status === 404 ? empty('The cluster has no history of this job') : loaded(feed, path, trace => content(trace, job)));
}

const same = (a, b) => a.id === b?.id && a.seconds === b.seconds;

const around = ({ start, end, seconds }) => [start - Math.max(seconds, 1e-3), end + Math.max(seconds, 1e-3)];

const describe = span => [
  h('strong', span.name),
  ` ${span.failed ? 'failed' : 'succeeded'} on ${span.node} after ${duration(span.seconds)}, from ${clock(1000 * span.start)}`,
];

/** Stacks the nodes' threads into lanes, with an empty one between two nodes. */
function layOut(events) {
  const attempts = Map.groupBy(events.filter(event => event.ph === 'X'), event => event.pid);
  const nodes = [];
  const spans = [];
  let first = 0;
  for (const { pid, args: { name: node } } of events.filter(event => event.ph === 'M')) {
    const own = attempts.get(pid) ?? [];
    const size = Math.max(1, ...own.map(event => event.tid));
    nodes.push({ name: node, middle: first + size / 2 });
    for (const { name, cat, ts, dur, tid, args } of own) {
      spans.push({ id: args.id, name, node, failed: cat === 'failed', start: ts / 1e6, end: (ts + dur) / 1e6, seconds: dur / 1e6, lane: first + tid - 1 });
    }
    first += size + 1;
  }
  return { nodes, lanes: first - 1, spans: spans.sort((a, b) => a.start - b.start) };
}

function options(actions) {
  const clip = (name, most) => (name.length > most ? `…${name.slice(1 - most)}` : name);
  const letters = plot => (plot.width < 600 ? 12 : 22);
  return {
    series: [{}, { paths: () => null, points: { show: false } }],
    scales: { x: { time: false }, y: { dir: -1, range: (_, least, most) => [least, most] } },
    axes: [
      axis({ space: 64, values: (_, ticks) => ticks.map(tick => `${number(tick)} s`) }),
      axis({
        size: plot => 28 + 7 * Math.min(letters(plot), Math.max(...(plot.model?.nodes ?? [{ name: '' }]).map(node => node.name.length))),
        grid: { show: false },
        splits: plot => plot.model.nodes.map(node => node.middle),
        values: plot => plot.model.nodes.map(node => clip(node.name, letters(plot))),
      }),
    ],
    cursor: { x: false, y: false, points: { show: false }, drag: { x: true, setScale: false } },
    hooks: {
      draw: [paint],
      setCursor: [plot => {
        const span = under(plot);
        if (span) actions.choose(span);
      }],
      setSelect: [plot => {
        const { left, width } = plot.select;
        if (width > 4) actions.zoom([left, left + width].map(x => plot.model.zero + plot.posToVal(x, 'x')));
        plot.setSelect({ width: 0, height: 0 }, false);
      }],
    },
  };
}

function under(plot) {
  const { left, top } = plot.cursor;
  if (left < 0) return undefined;
  const lane = Math.floor(plot.posToVal(top, 'y'));
  const [from, to] = [left - 2, left + 2].map(x => plot.model.zero + plot.posToVal(x, 'x'));
  return plot.model.spans.find(span => span.lane === lane && span.start <= to && span.end >= from);
}

function paint(plot) {
  const { ctx, bbox, model: { spans, lanes, zero, chosen } } = plot;
  const pitch = bbox.height / lanes;
  const gap = Math.min(devicePixelRatio, pitch / 8);
  const fill = (span, tone) => {
    const [left, right] = [span.start, span.end].map(time => plot.valToPos(time - zero, 'x', true));
    ctx.fillStyle = colour(tone);
    ctx.fillRect(left, bbox.top + span.lane * pitch + gap, Math.max(2 * devicePixelRatio, right - left - gap), pitch - 2 * gap);
  };
  ctx.save();
  ctx.beginPath();
  ctx.rect(bbox.left, bbox.top, bbox.width + 2 * devicePixelRatio, bbox.height);
  ctx.clip();
  // What matters most is painted last, as short attempts cover each other.
  spans.filter(span => !span.failed).forEach(span => fill(span, 'good'));
  spans.filter(span => span.failed).forEach(span => fill(span, 'bad'));
  spans.filter(span => same(span, chosen)).forEach(span => fill(span, 'text'));
  ctx.restore();
}
