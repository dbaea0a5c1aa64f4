// A card with a log that can be searched. A search shows the lines that have the text, in whatever case.

import { h } from './dom.js';
import { get } from './feed.js';
import { count, number } from './format.js';
import { log } from './log.js';
import { card, empty, footnote } from './parts.js';
import { linesOf } from './terminal.js';

const MOST_LINES = 300;
/** As much as a head keeps. */
const MOST_CHARS = 32 << 20;

/**
 * Returns a view of a log's tail, which has its `text`. If it has an `offset` and a `next` too, a search reads what
 * came before from the route.
 */
export function searchableLog(title, remark, draw, route) {
  let query = '';
  const whole = { text: '', next: 0, reading: false, tried: null, error: null };
  let last = {};

  async function readUntil(end) {
    if (whole.reading || whole.tried === end) return;
    Object.assign(whole, { reading: true, tried: end, error: null });
    try {
      let { text, next } = whole;
      while (next < end) {
        const piece = await get(`${route}?offset=${next}`);
        if (piece.next <= next) break;
        text = (text + piece.text).slice(-MOST_CHARS);
        next = piece.next;
      }
      Object.assign(whole, { text, next });
    } catch (error) {
      whole.error = error.message;
    }
    whole.reading = false;
    draw();
  }

  /** The page is drawn each second, and a whole log is long. */
  function linesIn(text) {
    if (last.text !== text || last.query !== query) {
      const pattern = query ? new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')})`, 'iu') : null;
      const all = last.text === text ? last.all : linesOf(text);
      last = { text, query, pattern, all, lines: pattern ? all.filter(line => pattern.test(line)) : all };
    }
    return last;
  }

  function content({ text, offset, next }) {
    const cut = offset > 0;
    if (query && cut) readUntil(next);
    const hasWhole = query && cut && whole.next > 0;
    // A tail begins in the middle of a line.
    const { pattern, lines } = linesIn(hasWhole ? whole.text : cut ? text.replace(/^[^\n]*\n(?=.)/s, '') : text);
    if (!query) return log(title, lines.join('\n'));
    const partial = cut && !hasWhole;
    return [
      lines.length > 0 && log(title, lines.slice(-MOST_LINES).join('\n'), pattern),
      h('p.footnote', { role: 'status', key: 'found' },
        lines.length === 0 ? 'No line matches' : `Found in ${count(lines.length, 'line')}`,
        partial ? ' so far.' : '.',
        lines.length > MOST_LINES && ` These are the last ${number(MOST_LINES)}.`,
        whole.error && ` The rest of the log could not be read: ${whole.error}.`),
    ];
  }

  const field = () => h('input', {
    type: 'search', value: query, placeholder: 'Search', 'aria-label': `Search the ${title.toLowerCase()}`,
    oninput: ({ target }) => {
      query = target.value;
      if (whole.error) whole.tried = null;
      draw();
    },
  });

  return (tail, none, note) => (tail.text
    ? card(title, [remark, field()], content(tail), !query && note && footnote(note))
    : card(title, remark, empty(none)));
}
