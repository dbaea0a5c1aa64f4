// What nodes and their workers really use.

import { h } from './dom.js';
import { NONE, amount, count, number } from './format.js';
import { bar, empty, footnote, jobLink, table } from './parts.js';

const MOST_WORKERS = 200;

const size = bytes => amount('memory', bytes);

/** A bar of what the node uses, and beside it what others on its machine do. */
const gauge = (name, total, own, all, text) => [
  h('span', name),
  bar(total, [['good', 'used', Math.min(own, total)], ['muted', 'used by others', Math.max(0, all - own)]]),
  h('span.remark', text),
];

export function nodeUse(use) {
  if (!use) return h('span.remark', 'Not measured');
  const { cpus, memoryBytes, machine, disk, gpus } = use;
  return h('div.resources',
    gauge('CPU', machine.cpus, cpus, machine.cpusUsed, `${number(cpus)} used of ${number(machine.cpus)}`),
    gauge('memory', machine.memoryBytes, memoryBytes, machine.memoryUsedBytes, `${size(memoryBytes)} of ${size(machine.memoryBytes)}`),
    disk && gauge('disk', disk.bytes, 0, disk.usedBytes, `${size(disk.bytes - disk.usedBytes)} free`),
    gpus.map(({ index, name, busyPercent: busy, memoryBytes: total, memoryUsedBytes: used }) => [
      h('span.tight', { title: name }, `GPU ${index}`),
      bar(100, [['good', 'percent busy', busy ?? 0]]),
      h('span.remark', [busy !== null && `${busy}% busy`, used !== null && total !== null && `${size(used)} of ${size(total)}`].filter(Boolean).join(', ') || NONE),
    ]));
}

export function workerTable(feed, nodes) {
  const workers = nodes.flatMap(node => node.use?.workers.map(worker => ({ ...worker, node: node.name })) ?? []);
  if (workers.length === 0) return empty('No worker is running');
  const shown = new Set(workers.toSorted((a, b) => b.cpus - a.cpus).slice(0, MOST_WORKERS));
  const beside = (used, { leased }, resource) => [used, h('div.remark', leased[resource] > 0 ? `${amount(resource, leased[resource])} leased` : 'none leased')];
  const hasGpu = worker => worker.leased.GPU > 0 || worker.gpuMemoryBytes !== null;
  return [
    // Rows keep their order, so that they hold still while they are read.
    table('Workers', workers.filter(worker => shown.has(worker)), worker => worker.id, [
      { title: 'Worker', class: 'tight', cell: worker => [h('strong', worker.node), h('div.id', `pid ${worker.pid}`)] },
      { title: 'Job', class: 'keeps', cell: worker => jobLink(feed, worker.job) },
      { title: 'CPUs', class: 'number', cell: worker => beside(number(worker.cpus), worker, 'CPU') },
      { title: 'Memory', class: 'number', cell: worker => beside(size(worker.memoryBytes), worker, 'memory') },
      ...(workers.some(hasGpu) ? [{ title: 'GPU', class: 'number', cell: worker => beside(worker.gpuMemoryBytes === null ? NONE : size(worker.gpuMemoryBytes), worker, 'GPU') }] : []),
    ], 'short stacks'),
    workers.length > MOST_WORKERS && footnote(`These are the busiest ${MOST_WORKERS} of ${count(workers.length, 'worker')}.`),
  ];
}
