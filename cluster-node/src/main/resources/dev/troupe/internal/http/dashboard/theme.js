// Follows the system's theme, unless the user has chosen the other one.

const KEY = 'troupe-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const system = () => (systemIsDark.matches ? 'dark' : 'light');

export const theme = () => document.documentElement.dataset.theme;

export function followTheme(button, changed) {
  let chosen = localStorage.getItem(KEY);
  const other = () => (theme() === 'dark' ? 'light' : 'dark');
  const apply = () => {
    document.documentElement.dataset.theme = chosen ?? system();
    button.title = button.ariaLabel = `Use the ${other()} theme`;
    changed();
  };
  button.onclick = () => {
    chosen = other() === system() ? null : other();
    if (chosen) localStorage.setItem(KEY, chosen);
    else localStorage.removeItem(KEY);
    apply();
  };
  systemIsDark.onchange = apply;
  apply();
}

const colours = new Map();

/** Resolves one of the style sheet's colours for a canvas, as rgb() with an opacity. */
export function colour(name, opacity = 1) {
  const key = `${theme()} ${name}`;
  if (!colours.has(key)) {
    const probe = document.body.appendChild(document.createElement('i'));
    probe.style.color = `var(--${name})`;
    colours.set(key, getComputedStyle(probe).color.match(/[\d.]+/g).slice(0, 3).join(' '));
    probe.remove();
  }
  return `rgb(${colours.get(key)} / ${opacity})`;
}
