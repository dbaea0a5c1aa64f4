// A job's failures, each of which opens to show its stack.

import { h } from './dom.js';
import { clock, number, withoutEscapes } from './format.js';
import { card, empty } from './parts.js';

const textOf = failure => withoutEscapes(failure.stack || failure.message);

/** Returns a view of a job's detail. */
export function failures() {
  // The cluster keeps only some failures, but one that is being read must not vanish.
  const opened = new Map();

  const item = failure => h('details.failure', {
    key: failure.task,
    open: opened.has(failure.task) ? '' : null,
    ontoggle: ({ target }) => (target.open ? opened.set(failure.task, failure) : opened.delete(failure.task)),
  },
  h('summary', h('strong', failure.name), h('span', textOf(failure).split('\n', 1)), h('time', { datetime: failure.time }, clock(failure.time))),
  h('pre', { tabindex: 0 }, textOf(failure)),
  h('p.footnote', h('span.id', failure.task), failure.stack && `: ${withoutEscapes(failure.message)}`));

  return ({ job, failures: kept }) => {
    const all = [...new Map([...kept.map(failure => [failure.task, failure]), ...opened]).values()]
      .sort((a, b) => Date.parse(a.time) - Date.parse(b.time) || a.task.localeCompare(b.task));
    if (all.length === 0) {
      return card('Failures', null, empty(job.tasks?.failed === 0 ? 'No task has failed' : 'The cluster has kept no failures of this job'));
    }
    return card('Failures', job.tasks?.failed > all.length && `${all.length} of ${number(job.tasks.failed)}`, all.map(item));
  };
}
