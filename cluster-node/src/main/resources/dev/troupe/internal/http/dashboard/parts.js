// The pieces that pages are made of.

import { h } from './dom.js';
import { number, words } from './format.js';

const TONES = new Map(Object.entries({
  good: ['up', 'succeeded', 'completed', 'alive', 'serving', 'joined'],
  busy: ['running', 'starting', 'moving', 'launch'],
  wary: ['draining', 'blocked', 'paused', 'interrupted', 'drain', 'drain-refused', 'unmet'],
  bad: ['unreachable', 'unhealthy', 'failed', 'launch-failed', 'lost'],
}).flatMap(([tone, states]) => states.map(state => [state, tone])));

export const badge = state => h('span.badge', { class: TONES.get(state) }, words(state));

export const heading = (title, note, state) =>
  h('header.heading', h('div', h('h1', title), state && badge(state)), note && h('p', note));

export const card = (title, aside, ...content) =>
  h('section.card', { key: title, 'aria-label': title }, h('header', h('h2', title), aside && h('div.aside', aside)), content);

export const empty = (title, advice) => h('div.empty', h('strong', title), advice && h('p', advice));

export const footnote = (...text) => h('p.footnote', text);

/** Each figure is a label, a value and a remark. */
export const figures = (...all) => h('dl.figures', all.map(([label, value, remark]) =>
  h('div', { key: label }, h('dt', label), h('dd', value), remark && h('dd.remark', remark))));

/** Each entry is a colour's class and a label. */
export const legend = entries => h('ul.legend', entries.map(([tone, label]) => h('li', h('i', { class: tone }), label)));

/** Each part is a colour's class, a label and an amount. What is left of the total stays empty. */
export const bar = (total, parts) =>
  h('div.bar', { role: 'img', 'aria-label': `${parts.map(([, label, n]) => `${number(n)} ${label}`).join(', ')}, of ${number(total)}` },
    parts.map(([tone, , n]) => n > 0 && h('i', { key: tone, class: tone, style: { width: `${(100 * n) / total}%` } })));

/**
 * A column has a `title`, a `cell` function and perhaps a `class`. Rows are told apart by `key`. The frame takes focus,
 * so that the keyboard can scroll it. The look `short` limits its height, and `stacks` makes blocks of narrow rows.
 */
export const table = (label, rows, key, columns, look) =>
  h('div.frame', { class: look, tabindex: 0, role: 'group', 'aria-label': label }, h('table',
    h('thead', h('tr', columns.map(column => h('th', { scope: 'col', class: column.class }, column.title)))),
    h('tbody', rows.map(row => h('tr', { key: key(row) }, columns.map(column => h('td', { class: column.class, 'data-title': column.title }, column.cell(row))))))));

/** Shows a route's value, or else why there is none. Nothing that has not come may look like an empty cluster. */
export function loaded(feed, path, view) {
  const { value, error, status } = feed.get(path);
  if (value) return view(value);
  if (error) return empty({ 404: 'Not found', 503: 'No head answers' }[status] ?? 'This cannot be shown', error);
  return ['connecting', 'live'].includes(feed.state) ? empty('Loading…') : empty('Not loaded', 'This will load when the connection is back.');
}

/** Owns up to those who did not answer for a listing. */
export const silence = ({ silent }) =>
  silent.length > 0 && h('p.footnote.warning', `This may be incomplete, as there was no answer from ${silent.join(', ')}.`);

export const JOBS = 'jobs?limit=10000';

/** Links to a job, by its name if the page follows JOBS. */
export function jobLink(feed, id) {
  const name = feed.get(JOBS).value?.jobs.find(job => job.jobId === id)?.name;
  return id && h('a', { href: `#/jobs/${id}`, title: id, class: name ? null : 'id' }, name ?? id);
}

/** Links the jobs that a reason names. */
export const withJobLinks = text =>
  text.split(/(?<= of job )([0-9a-f]{12})/).map((part, i) => (i % 2 === 0 ? part : h('a', { href: `#/jobs/${part}` }, part)));
