// Follows routes through one stream of server-sent events. It reads the stream itself, because EventSource hides the
// status that tells a signed-out browser from a lost node.

const LATE_MS = 8000;
/** Longer than a node waits for a head, as it sends no beat meanwhile. */
const DEAD_MS = 90_000;
const RETRY_MS = 2000;

/** Asks a route once. It throws an error that can be shown. */
export async function get(path) {
  const response = await fetch(`/api/v1/${path}`).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok && answer) return answer;
  throw new Error(response?.status === 401 ? 'you are signed out' : answer?.error ?? 'this node cannot be reached');
}

export class Feed {
  /** One of connecting, live, late, disconnected, refused and signed-out. */
  state = 'connecting';
  /** Why the node has refused. */
  reason = '';
  /** The cluster's time in milliseconds when all routes last answered. It stands still while the data does. */
  now = null;

  #answers = new Map();
  #paths = [];
  #changed;
  #stream = null;
  #timers = [];
  #skewMs = 0;

  constructor(changed) {
    this.#changed = changed;
    // A browser has six connections to a host, so tabs in the background must give theirs up.
    document.addEventListener('visibilitychange', () => {
      if (this.state === 'live') this.state = 'connecting';
      this.#open();
      changed();
    });
  }

  /** Returns a route's `value`, its `error` and `status`, both if the value is stale, or neither as yet. */
  get(path) {
    return this.#answers.get(path) ?? {};
  }

  /** The error of a route that no head has answered, if there is one. */
  get outage() {
    return [...this.#answers.values()].find(answer => answer.status === 503)?.error;
  }

  get answers() {
    return new Map(this.#answers);
  }

  /** Shows earlier answers until newer ones come, and does not call them live. */
  recall(answers) {
    this.#answers = new Map([...answers, ...this.#answers]);
    this.#paths = [];
    if (this.state === 'live') this.state = 'connecting';
  }

  follow(paths) {
    if (paths.join() === this.#paths.join()) return;
    this.#paths = paths;
    for (const path of this.#answers.keys()) {
      if (!paths.includes(path)) this.#answers.delete(path);
    }
    this.#open();
  }

  async #open() {
    this.#stream?.abort();
    this.#after();
    if (document.hidden && this.now !== null) return;
    const { signal } = (this.#stream = new AbortController());
    this.#expectBeat();
    let state = 'disconnected';
    try {
      const response = await fetch(`/api/v1/live?${new URLSearchParams(this.#paths.map(path => ['of', path]))}`, { signal });
      if (response.ok) {
        const began = performance.now();
        await this.#read(response, signal);
        // A node ends a stream in good order when the sign-in expires or it stops. Its next answer says which.
        if (!signal.aborted && performance.now() - began > RETRY_MS) return this.#open();
      } else if (response.status === 401) {
        state = 'signed-out';
      } else {
        this.reason = (await response.json()).error;
        state = 'refused';
      }
    } catch {
      // However the connection has failed, the remedy is the same.
    }
    if (signal.aborted) return;
    this.#after([RETRY_MS, () => this.#open()]);
    this.#become(state);
  }

  async #read(response, signal) {
    // The header is in whole seconds, so it can only reveal a larger difference.
    const skewMs = Date.parse(response.headers.get('Date')) + 500 - Date.now();
    this.#skewMs = Math.abs(skewMs) > 3000 ? skewMs : 0;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = '';
    for (let chunk; !(chunk = await reader.read()).done && !signal.aborted;) {
      const events = (rest + chunk.value).split('\n\n');
      rest = events.pop();
      for (const event of events) {
        const [, name, data] = /^event: (.*?)\ndata: (.*)$/s.exec(event);
        this.#take(name, JSON.parse(data));
      }
    }
  }

  #take(name, data) {
    if (name === 'beat') {
      if (!this.outage) this.now = Date.now() + this.#skewMs;
      this.#expectBeat();
      this.#become('live');
    } else if ('error' in data) {
      this.#answers.set(name, data.status === 503 ? { ...data, value: this.get(name).value } : data);
    } else {
      this.#answers.set(name, { value: data });
    }
  }

  #expectBeat() {
    this.#after([LATE_MS, () => this.#become('late')], [DEAD_MS, () => this.#open()]);
  }

  /** Replaces the timers. */
  #after(...timers) {
    this.#timers.forEach(clearTimeout);
    this.#timers = timers.map(([ms, action]) => setTimeout(action, ms));
  }

  #become(state) {
    this.state = state;
    // A failure to draw must not look like a lost connection.
    queueMicrotask(this.#changed);
  }
}
