// The nodes, what keeps each of them, and the work that waits.

import { h } from './dom.js';
import { amount, count, number, sum, words } from './format.js';
import { JOBS, badge, bar, card, empty, figures, heading, jobLink, legend, loaded, silence, table, withJobLinks } from './parts.js';
import { nodeUse, workerTable } from './use.js';

/** Nodes measure their use only while this is followed. */
const USE = 'nodes?limit=10000';

export const nodesPage = () => ({
  routes: () => ['status', JOBS, USE],
  view: feed => [
    heading('Nodes'),
    loaded(feed, 'status', ({ nodes, pending }) => [
      totals(nodes, pending),
      card('Nodes', legend([['busy', 'Leased'], ['lent', 'Lent by blocked work'], ['free', 'Free'], ['good', 'In use'], ['muted', 'In use by others']]), nodeTable(feed, nodes)),
      card('Waiting work', null, pendingTable(pending, { title: 'Job', cell: work => jobLink(feed, work.job) })),
      card('Workers', 'Each with the processes that it has started', loaded(feed, USE, listing => [workerTable(feed, listing.nodes), silence(listing)])),
    ]),
  ],
});

/** What is lent counts as available until it is borrowed, and less than nothing is available while a loan returns. */
function shares(node, resource) {
  const total = node.total[resource];
  const available = Math.max(0, node.available[resource] ?? 0);
  const lent = Math.min(available, node.lent[resource] ?? 0);
  return { total, leased: total - available, lent, free: available - lent };
}

function totals(nodes, pending) {
  const cpus = share => number(sum(nodes, node => shares(node, 'CPU')[share]));
  const states = [...Map.groupBy(nodes, node => node.state)].map(([state, all]) => `${all.length} ${state}`);
  const kinds = [...Map.groupBy(pending, work => work.kind)].map(([kind, all]) => count(sum(all, work => work.count), kind));
  return figures(
    ['Nodes', number(nodes.length), states.join(', ')],
    ['CPUs leased', cpus('leased'), `of ${cpus('total')}`],
    ['CPUs lent', cpus('lent'), 'and not borrowed'],
    ['Waiting', number(sum(pending, work => work.count)), kinds.join(', ') || 'nothing']);
}

function nodeTable(feed, nodes) {
  if (nodes.length === 0) return empty('No node has reported yet');
  const sorted = nodes.toSorted((a, b) => b.head - a.head || a.name.localeCompare(b.name, 'en', { numeric: true }));
  const uses = new Map(feed.get(USE).value?.nodes.map(node => [node.id, node.use]));
  return table('Nodes', sorted, node => node.id, [
    { title: 'Node', cell: identity },
    { title: 'State', cell: node => badge(node.state) },
    { title: 'Leases', class: 'wide', cell: resources },
    { title: 'Real use', class: 'wide', cell: node => nodeUse(uses.get(node.id)) },
    { title: 'Kept by', class: 'keeps', cell: node => obligations(feed, node) },
  ], 'stacks nodes');
}

const identity = node => [
  h('strong', node.name),
  node.head && h('span.tag', 'head'),
  node.address !== node.name && h('div.id', node.address),
  h('div.remark', Object.entries(node.labels).map(([name, value]) => `${name}=${value}`).join(' ')),
];

function resources(node) {
  const names = Object.keys(node.total).filter(name => node.total[name] > 0);
  if (names.length === 0) return h('span.remark', 'Offers none');
  return h('div.resources', names.map(name => {
    const { total, leased, lent, free } = shares(node, name);
    const parts = [['leased', leased], ['lent', lent]].filter(([, n]) => n > 0).concat([['free', free]]);
    return [
      h('span', name),
      bar(total, [['busy', 'leased', leased], ['lent', 'lent', lent]]),
      h('span.remark', parts.map(([label, n]) => `${amount(name, n)} ${label}`).join(', ')),
    ];
  }));
}

function obligations(feed, node) {
  if (node.obligations.length === 0) return h('span.remark', 'No obligations');
  const groups = [...Map.groupBy(node.obligations, ({ kind, job }) => `${kind} ${job}`)].sort(([a], [b]) => a.localeCompare(b));
  return h('ul.obligations', groups.map(([key, { 0: { kind, job }, length }]) => h('li', { key },
    h('span.tag', { class: kind === 'blocked-task' ? 'wary' : null }, words(kind), length > 1 && ` × ${length}`), jobLink(feed, job))));
}

export function pendingTable(pending, ...moreColumns) {
  if (pending.length === 0) return empty('Nothing is waiting for resources');
  const needs = work => Object.entries(work.resources).filter(([, n]) => n > 0).map(([name, n]) => `${amount(name, n)} ${name}`).join(', ');
  return table('Waiting work', pending, work => `${work.job} ${work.kind} ${needs(work)}`, [
    { title: 'Work', class: 'tight', cell: work => count(work.count, work.kind) },
    { title: 'Needs', class: 'tight', cell: work => needs(work) || 'nothing' },
    { title: 'Why it waits', class: 'prose why', cell: work => withJobLinks(`It ${work.reason}`) },
    ...moreColumns,
  ], 'stacks');
}
