// A uPlot chart that fits its place and follows the theme.

import { h } from './dom.js';
import { colour, theme } from './theme.js';

/**
 * Describes a chart. It is built anew from `options()` only when `shape` changes, which must cover all that they depend
 * on; otherwise it only takes the `data`. Callbacks find the current model as `plot.model`.
 */
export const chart = (label, model, props) => h('troupe-chart', { role: 'img', 'aria-label': label, ...props, model });

export const font = () => `12px ${getComputedStyle(document.body).fontFamily}`;

export const axis = more => ({
  stroke: colour('muted'),
  font: font(),
  labelFont: font(),
  grid: { stroke: colour('line'), width: 1 },
  ticks: { show: false },
  size: 32,
  ...more,
});

/** Steps for an axis that counts. */
export const WHOLE = Array.from({ length: 10 }, (_, power) => [1, 2, 5].map(n => n * 10 ** power)).flat();

customElements.define('troupe-chart', class extends HTMLElement {
  #model;
  #plot;
  #shape;
  #resizes = new ResizeObserver(() => this.#draw());

  set model(model) {
    this.#model = model;
    this.#draw();
  }

  connectedCallback() {
    this.#resizes.observe(this);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    this.#plot?.destroy();
    this.#plot = this.#shape = undefined;
  }

  #draw() {
    const { shape, height, options, data } = this.#model;
    // The place is held while the plot is replaced, or the page would scroll.
    this.style.height = `${height}px`;
    const size = { width: this.clientWidth, height };
    if (size.width === 0) return;
    if (this.#shape !== `${theme()} ${shape}`) {
      this.#shape = `${theme()} ${shape}`;
      this.#plot?.destroy();
      const adopt = { hooks: { init: plot => Object.defineProperty(plot, 'model', { get: () => this.#model }) } };
      this.#plot = new uPlot({ ...size, legend: { show: false }, padding: [12, 28, 0, 0], plugins: [adopt], ...options() }, data, this);
      return;
    }
    if (size.width !== this.#plot.width || height !== this.#plot.height) this.#plot.setSize(size);
    this.#plot.setData(data);
  }
});
