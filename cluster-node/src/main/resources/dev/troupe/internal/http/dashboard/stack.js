// The stack or the profile of one running task or actor. Each is taken once, when a button asks for it.

import { h } from './dom.js';
import { get } from './feed.js';
import { clock, count, number } from './format.js';
import { card, empty, footnote, table } from './parts.js';

const SECONDS = 5;

/** Returns the `buttons` for a row, and the `card` that shows what they have found. */
export function inspector(draw) {
  let asked = null;

  async function ask(title, row) {
    const mine = (asked = { title, row });
    draw();
    document.querySelector(`section[aria-label="${title}"]`).scrollIntoView({ block: 'nearest' });
    try {
      mine.answer = await get(`tasks/${encodeURIComponent(row.id)}/${title === 'Stack' ? 'stack' : `profile?seconds=${SECONDS}`}`);
    } catch (error) {
      mine.error = error.message;
    }
    mine.time = Date.now();
    draw();
  }

  const button = (label, onclick, more) => h('button', { type: 'button', onclick, ...more }, label);

  const buttons = row => ['running', 'blocked', 'starting', 'alive'].includes(row.state) && h('div.choices',
    ['Stack', 'Profile'].map(title => button(title, () => ask(title, row), { 'aria-label': `${title} of ${row.name}` })));

  function view() {
    if (!asked) return null;
    const { title, row, answer, error, time } = asked;
    return card(title, h('div.choices', time && button('Again', () => ask(title, row)), button('Close', () => { asked = null; draw(); })),
      error ? empty(`There is no ${title.toLowerCase()} of ${row.name}`, error)
        : !answer ? empty(title === 'Stack' ? 'Asking…' : `Sampling for ${SECONDS} s…`)
          : [footnote(`Of ${answer.subject}, at ${clock(time)}.`), title === 'Stack' ? h('pre', { tabindex: 0, role: 'group', 'aria-label': 'Frames' }, answer.stack) : methods(answer, row)]);
  }

  return { buttons, card: view };
}

function methods({ samples, methods: all }, row) {
  const share = n => `${number(Math.round((1000 * n) / samples) / 10)}%`;
  return [
    samples === 0 ? empty('It ran no Java code', 'It waits, or runs native code or a program. Its stack shows where.')
      : table('Methods', all, method => method.name, [
        { title: 'Itself', class: 'number', cell: method => share(method.self) },
        { title: 'With callees', class: 'number', cell: method => share(method.total) },
        { title: 'Method', class: 'method', cell: method => method.name },
      ], 'short'),
    footnote(`${count(samples, 'sample')} of its JVM, which other work of the job may share. `, h('code', `troupe profile ${row.id}`), ' gives a whole recording.'),
  ];
}
