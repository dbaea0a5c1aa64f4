// Turns figures into text.

const plain = new Intl.NumberFormat('en', { maximumFractionDigits: 4 });
const timeOfDay = new Intl.DateTimeFormat('en', { timeStyle: 'medium', hourCycle: 'h23' });
const day = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric' });

export const NONE = '–';

export const number = value => plain.format(value);

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

export const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);

/** A measured value, to four digits, or to as many as keep it from looking like a whole number that it is not. */
export function measure(value) {
  if (value == null) return NONE;
  // JSON has NaN and the infinities as strings.
  if (typeof value === 'string') return value;
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e9)) return Number(value.toPrecision(4)).toExponential();
  let digits = 4;
  while (size < 1e4 && digits < 12 && !Number.isInteger(value) && Number.isInteger(Number(value.toPrecision(digits)))) digits++;
  return size >= 1e4 ? number(Math.round(value)) : String(Number(value.toPrecision(digits)));
}

/** A trial's parameter, which is shortened only if it is a long fraction. */
export const parameter = text => (/^-?\d+\.(\d{6,}|\d+e-\d+)$/i.test(text) ? measure(Number(text)) : text);

export function amount(resource, value) {
  if (resource !== 'memory') return number(value);
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${number(Number((value / 1024 ** power).toFixed(1)))} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export function duration(seconds) {
  if (seconds < 1e-3) return seconds > 0 ? `${Math.round(seconds * 1e6)} µs` : '0 s';
  if (seconds < 1) return `${Number((seconds * 1e3).toPrecision(3))} ms`;
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.floor(seconds);
  const minutes = Math.floor(whole / 60);
  const hours = Math.floor(minutes / 60);
  if (minutes === 0) return `${whole} s`;
  if (hours === 0) return `${minutes} min ${whole % 60} s`;
  return hours < 24 ? `${hours} h ${minutes % 60} min` : `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

/** A time in the browser's zone, with its day unless that is today. */
export function clock(time) {
  if (time == null) return NONE;
  const date = new Date(time);
  return (date.toDateString() === new Date().toDateString() ? '' : `${day.format(date)}, `) + timeOfDay.format(date);
}

export const words = name => name.replaceAll('-', ' ');

/** Terminals' colour codes would show as rubbish. */
export const withoutEscapes = text => text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, '');
