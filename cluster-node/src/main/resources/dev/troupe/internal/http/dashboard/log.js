// The tail of a log. It follows the end, but holds still while the user has scrolled back or selected some of it,
// because the oldest lines drop out as new ones come.

import { h, patch } from './dom.js';

/** With a pattern, it marks what matches. A new pattern is shown at once, wherever the user has scrolled to. */
export const log = (label, text, pattern) => h('troupe-log', { model: { label, text, pattern } });

customElements.define('troupe-log', class extends HTMLElement {
  #model;
  #shown;

  set model(model) {
    const searched = model.pattern?.source !== this.#model?.pattern?.source;
    this.#model = model;
    const pre = this.querySelector('pre');
    const selection = getSelection();
    const selected = pre && !selection.isCollapsed && selection.containsNode(pre, true);
    this.#draw(!pre || searched || (!selected && pre.scrollHeight - pre.scrollTop - pre.clientHeight < 4));
  }

  #draw(follows) {
    const { label, text, pattern } = this.#model;
    const moves = follows && this.#shown !== text;
    if (moves) this.#shown = text;
    const resume = () => {
      this.firstChild.focus();
      getSelection().removeAllRanges();
      this.#draw(true);
    };
    patch(this,
      h('pre', { tabindex: 0, role: 'group', 'aria-label': label },
        pattern ? this.#shown.split(pattern).map((part, i) => (i % 2 === 0 ? part : h('mark', part))) : this.#shown),
      this.#shown !== text && h('button', { type: 'button', onclick: resume }, 'Show newer lines'));
    if (moves) this.firstChild.scrollTop = this.firstChild.scrollHeight;
  }
});
