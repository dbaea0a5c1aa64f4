// Turns what a program has printed into the lines that a terminal would show.

const CONTROLS = /(\r|\x08|\x1b\[[0-9;?]*[A-Za-z])/;

export const linesOf = text => text.split('\n').map(line => (CONTROLS.test(line) ? drawn(line) : line));

/** A carriage return and a backspace move the cursor, and ESC [ K erases. Other codes, as for colours, are dropped. */
function drawn(line) {
  const cells = [];
  let cursor = 0;
  for (const part of line.split(CONTROLS)) {
    if (part === '\r') cursor = 0;
    else if (part === '\b') cursor = Math.max(0, cursor - 1);
    else if (part === '\x1b[K' || part === '\x1b[0K') cells.length = Math.min(cells.length, cursor);
    else if (part === '\x1b[2K') cells.length = 0;
    else if (!CONTROLS.test(part)) for (const character of part) cells[cursor++] = character;
  }
  return Array.from(cells, cell => cell ?? ' ').join('');
}
