// The tail of a log. It follows the end, but holds still while the user has scrolled back or selected some of it,
// because the oldest lines drop out as new ones come.

import { h, patch } from './dom.js';
import { withoutEscapes } from './format.js';

export const log = (label, text) => h('troupe-log', { model: { label, text: withoutEscapes(text) } });

customElements.define('troupe-log', class extends HTMLElement {
  #model;
  #shown;

  set model(model) {
    this.#model = model;
    const pre = this.querySelector('pre');
    const selection = getSelection();
    const selected = pre && !selection.isCollapsed && selection.containsNode(pre, true);
    this.#draw(!pre || (!selected && pre.scrollHeight - pre.scrollTop - pre.clientHeight < 4));
  }

  #draw(follows) {
    const { label, text } = this.#model;
    const moves = follows && this.#shown !== text;
    if (moves) this.#shown = text;
    const resume = () => {
      this.firstChild.focus();
      getSelection().removeAllRanges();
      this.#draw(true);
    };
    patch(this,
      h('pre', { tabindex: 0, role: 'group', 'aria-label': label }, this.#shown),
      this.#shown !== text && h('button', { type: 'button', onclick: resume }, 'Show newer lines'));
    if (moves) this.firstChild.scrollTop = this.firstChild.scrollHeight;
  }
});
