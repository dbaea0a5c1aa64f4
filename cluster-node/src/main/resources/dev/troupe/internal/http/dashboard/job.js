// One job: its progress, its unfinished work, its timeline, its failures and what it has printed.

import { h } from './dom.js';
import { failures } from './failures.js';
import { NONE, amount, clock, number } from './format.js';
import { age, progress } from './jobs.js';
import { log } from './log.js';
import { pendingTable } from './nodes.js';
import { badge, card, empty, footnote, heading, legend, loaded, silence, table } from './parts.js';
import { searchableLog } from './search.js';
import { inspector } from './stack.js';
import { timeline } from './timeline.js';

export function jobPage(id, draw) {
  const DETAIL = `jobs/${id}`;
  const TRACE = `${DETAIL}/timeline`;
  const LOG = `${DETAIL}/log`;
  const TASKS = `tasks?job=${id}&limit=200`;
  const ACTORS = `actors?job=${id}&limit=200`;
  const EXPERIMENTS = `experiments?job=${id}`;
  const STOPS = `events?job=${id}&state=job-stopped`;
  const failuresCard = failures();
  const timelineCard = timeline(TRACE, draw);
  const outputCard = searchableLog('Output', 'The last that its workers printed', draw);
  const logCard = searchableLog('Log', 'The last that its driver printed', draw, LOG);
  const stacks = inspector(draw);

  function routes(feed) {
    const job = feed.get(DETAIL).value?.job;
    return [DETAIL, TRACE, EXPERIMENTS, job?.head && LOG, job?.state === 'stopped' && STOPS, job?.state === 'running' && [TASKS, ACTORS, 'status']].flat().filter(Boolean);
  }

  function unfinished(feed, job) {
    const pending = feed.get('status').value?.pending.filter(work => work.job === job.jobId) ?? [];
    return [
      card('Unfinished tasks', null, loaded(feed, TASKS, listing => works('Task', listing.tasks, listing, 'No task is unfinished', stacks))),
      card('Actors', null, loaded(feed, ACTORS, listing => works('Actor', listing.actors, listing, 'It has no actors', stacks))),
      pending.length > 0 && card('Waiting work', null, pendingTable(pending)),
    ];
  }

  function driverLog(feed, job) {
    const tail = feed.get(LOG).value;
    if (!tail) return card('Log', null, loaded(feed, LOG));
    return logCard(tail, 'The log is empty', tail.offset > 0 && ['A search reads all of it, and ', h('code', `troupe logs ${job.key}`), ' prints it.']);
  }

  const view = feed => [
    !feed.get(DETAIL).value && heading('Job', h('span.id', id)),
    loaded(feed, DETAIL, detail => {
      const { job, output } = detail;
      return [
        heading(job.name ?? 'Unnamed job', facts(job, feed.now, feed.get(EXPERIMENTS).value?.experiments ?? [], feed.get(STOPS).value?.events.at(-1)), job.state),
        job.command && card('Command', null, log('Command', job.command)),
        card('Progress', job.tasks?.submitted > 0 && counts(job.tasks), progressOf(job.tasks)),
        job.state === 'running' && unfinished(feed, job),
        stacks.card(),
        timelineCard(feed, job),
        failuresCard(detail),
        outputCard({ text: output }, 'There is no output to show'),
        job.head && driverLog(feed, job),
      ];
    }),
  ];

  return { routes, view };
}

const facts = (job, now, experiments, stop) => [
  h('span.id', job.id),
  job.owner && h('span', `Owned by ${job.owner}`),
  job.started && h('span', `Started ${clock(job.started)}`),
  job.started && h('span', `${job.state === 'running' ? 'Running for' : 'Ran for'} ${age(job, now)}`),
  job.head && h('span', `Submitted to ${job.head}`),
  job.durable && h('span', `Durable, attempt ${job.attempts}`),
  job.durable && h('span', `${amount('memory', job.storedBytes)} stored`),
  job.note && h('span', job.note[0].toUpperCase() + job.note.slice(1)),
  job.state === 'stopped' && stop && h('span', stop.reason),
  job.exitCode !== null && h('span', `Exit code ${job.exitCode}`),
  experiments.map(({ id, name }) => h('a', { href: `#/experiments/${id}` }, `Experiment ${name}`)),
];

const counts = ({ submitted, retried }) => `${number(submitted)} submitted${retried > 0 ? `, ${number(retried)} retried` : ''}`;

function progressOf(tasks) {
  if (!tasks) return empty('The cluster has no counts for this job');
  if (tasks.submitted === 0) return empty('It has submitted no tasks');
  const states = [['good', 'succeeded'], ['bad', 'failed'], tasks.cancelled > 0 && ['free', 'cancelled'], ['busy', 'running'], ['lent', 'blocked'], ['free', 'pending']].filter(Boolean);
  return h('div.progress', progress(tasks), legend(states.map(([tone, state]) => [tone, [h('strong', number(tasks[state])), state]])));
}

const works = (noun, rows, listing, none, stacks) => [
  rows.length === 0 ? listing.silent.length === 0 && empty(none) : table(`${noun}s`, rows, row => row.id, [
    { title: noun, class: 'prose', cell: row => row.name },
    { title: 'State', cell: row => badge(row.state) },
    { title: 'Node', class: 'tight', cell: row => row.node ?? NONE },
    { title: 'Id', cell: row => h('span.id', row.id) },
    { title: 'Look inside', cell: stacks.buttons },
  ], 'short'),
  listing.total > rows.length && footnote(`These are the first ${number(rows.length)}.`),
  silence(listing),
];
