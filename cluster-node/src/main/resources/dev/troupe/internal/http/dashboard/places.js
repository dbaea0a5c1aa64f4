// Remembers how the user left each entry of the browser's history, so that going back or forward finds it so.

const KEPT = 20;
const SCROLLERS = 'main :is(.frame, pre, .events)[aria-label]';

const places = new Map();
let current;

// The browser would scroll before the page has been drawn.
history.scrollRestoration = 'manual';

const nameOf = element => `${element.tagName} ${element.getAttribute('aria-label')}`;

/** Keeps something for the entry that is being left, with its scroll positions and the link that has the focus. */
export function leave(kept) {
  places.delete(current);
  places.set(current, {
    ...kept,
    top: scrollY,
    link: document.activeElement?.closest('main a')?.hash,
    scrolls: new Map([...document.querySelectorAll(SCROLLERS)].map(each => [nameOf(each), [each.scrollLeft, each.scrollTop]])),
  });
  if (places.size > KEPT) places.delete(places.keys().next().value);
}

/** Returns the place of the entry that the browser is now at, if it has been left before. */
export function arrive() {
  current = history.state?.entry ?? Math.random();
  history.replaceState({ entry: current }, '');
  return places.get(current);
}

/** Call it once the page has been drawn. With no place, it starts at the top. */
export function restore(place) {
  for (const each of document.querySelectorAll(SCROLLERS)) {
    if (place?.scrolls.has(nameOf(each))) each.scrollTo(...place.scrolls.get(nameOf(each)));
  }
  const link = [...document.querySelectorAll('main a')].find(each => each.hash === place?.link);
  (link ?? document.querySelector('main')).focus({ preventScroll: true });
  scrollTo(0, place?.top ?? 0);
}
