// The list of jobs.

import { h } from './dom.js';
import { NONE, clock, count, duration, number } from './format.js';
import { JOBS, badge, bar, card, empty, heading, loaded, silence, table } from './parts.js';

export const jobsPage = () => ({
  routes: () => [JOBS],
  view: feed => [
    heading('Jobs'),
    loaded(feed, JOBS, listing => {
      const { true: running = [], false: ended = [] } = Object.groupBy(listing.jobs.toReversed(), job => job.state === 'running');
      return [
        card('Running', running.length > 0 && count(running.length, 'job'),
          running.length > 0 ? jobTable('Running jobs', running, feed.now)
            : empty('No job is running', ['Start one with ', h('code', 'troupe run'), ' or ', h('code', 'troupe submit'), '.']),
          silence(listing)),
        ended.length > 0 && card('Ended', count(ended.length, 'job'), jobTable('Ended jobs', ended, feed.now)),
      ];
    }),
  ],
});

const jobTable = (label, jobs, now) => table(label, jobs, job => job.key, [
  { title: 'Job', class: 'name', cell: job => [h('a', { href: `#/jobs/${job.key}` }, h('strong', job.name ?? 'Unnamed job')), h('div.id', job.id), job.owner && h('div.remark', job.owner)] },
  { title: 'State', cell: job => [badge(job.state), job.attempts > 1 && h('div.remark', `Attempt ${job.attempts}`), job.note?.startsWith('held') && h('div.remark', 'Held')] },
  { title: 'Tasks', class: 'wide', cell: ({ tasks }) => (tasks?.submitted ? [progress(tasks), h('div.remark', summary(tasks))] : NONE) },
  { title: 'Started', class: 'number', cell: job => clock(job.started) },
  { title: 'Duration', class: 'number', cell: job => age(job, now) },
], 'stacks jobs');

const summary = ({ succeeded, failed, cancelled, submitted }) =>
  `${number(succeeded)} of ${number(submitted)} succeeded${failed > 0 ? `, ${number(failed)} failed` : ''}${cancelled > 0 ? `, ${number(cancelled)} cancelled` : ''}`;

export const progress = tasks => bar(tasks.submitted, [
  ['good', 'succeeded', tasks.succeeded],
  ['bad', 'failed', tasks.failed],
  ['busy', 'running', tasks.running],
  ['lent', 'blocked', tasks.blocked],
]);

export function age({ started, ended, state }, now) {
  const end = state === 'running' ? now : Date.parse(ended);
  return started && end ? duration(Math.max(0, end - Date.parse(started)) / 1000) : NONE;
}
