// Describes elements, and changes the document to match. What stays the same is not touched, so focus, selections,
// scroll positions and opened details survive an update. A string only ever becomes a text node.

/** The description that each element was last given, and each node's identity among its siblings. */
const given = new WeakMap();
const identities = new WeakMap();

/**
 * Describes an element. The tag may carry classes, as in "td.number". Props are attributes, except `key` (an identity
 * among siblings), `style` (an object), `model` (for a custom element, which fills itself) and handlers.
 */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const props = rest[0]?.constructor === Object ? rest.shift() : {};
  return new Description(tag, { ...props, class: [...classes, props.class].filter(Boolean).join(' ') || null }, rest);
}

class Description {
  constructor(tag, props, children) {
    Object.assign(this, { tag, props, children });
  }
}

/** Makes the parent's children match. Lists are flattened, and null and false stand for nothing. */
export function patch(parent, ...children) {
  const wanted = identify(children.flat(Infinity).filter(child => child != null && child !== false && child !== ''));
  const kept = new Map();
  for (const node of [...parent.childNodes]) {
    if (wanted.has(identities.get(node))) kept.set(identities.get(node), node);
    else node.remove();
  }
  let next = parent.firstChild;
  for (const [identity, child] of wanted) {
    const node = kept.get(identity) ?? (child instanceof Description ? document.createElement(child.tag) : new Text());
    identities.set(node, identity);
    if (node === next) next = next.nextSibling;
    else place(parent, node, next);
    if (child instanceof Description) update(node, child);
    else write(node, String(child));
  }
}

function identify(children) {
  const seen = new Map();
  return new Map(children.map(child => {
    const name = child instanceof Description ? `${child.tag} ${child.props.key ?? ''}` : '';
    seen.set(name, (seen.get(name) ?? 0) + 1);
    return [`${seen.get(name)} ${name}`, child];
  }));
}

function place(parent, node, before) {
  const focused = node.contains(document.activeElement) ? document.activeElement : null;
  parent.insertBefore(node, before);
  focused?.focus({ preventScroll: true });
}

function update(element, { props, children }) {
  const old = given.get(element) ?? {};
  given.set(element, props);
  for (const name of Object.keys({ ...old, ...props })) {
    const value = props[name];
    if (name === 'key' || value === old[name]) continue;
    if (name === 'style') Object.assign(element.style, value);
    else if (name === 'model' || name.startsWith('on')) element[name] = value;
    else if (value == null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  if (!('model' in props)) patch(element, children);
}

/** Replaces only the end that differs, as replacing all would drop a selection in the rest. */
function write(node, text) {
  const old = node.data;
  if (old === text) return;
  let same = 0;
  while (same < old.length && old[same] === text[same]) same++;
  node.replaceData(same, old.length - same, text.slice(same));
}
