// Says whether what is on the page is current, and if not, why.

import { h, patch } from './dom.js';
import { clock } from './format.js';

function troubleOf(feed) {
  switch (feed.state) {
    case 'signed-out': return ['Signed out', 'Run ', h('code', 'troupe dashboard'), ', and open the link that it prints.'];
    case 'disconnected': return ['Disconnected', 'This node cannot be reached. Trying again.'];
    case 'late': return ['No answer', 'This node has gone quiet, or is waiting for a head.'];
    case 'refused': return ['Unavailable', `The node says: ${feed.reason}. Trying again.`];
    default: return feed.outage ? ['No head answers', `The node says: ${feed.outage}.`] : null;
  }
}

export function showConnection(feed) {
  const [name, ...advice] = troubleOf(feed) ?? [];
  const calm = feed.state === 'live' ? h('span.badge.good', 'Live') : h('span.badge', 'Connecting');
  document.body.classList.toggle('stale', Boolean(name));
  patch(document.getElementById('connection'), name ? h('span.badge.bad', 'Not live') : calm);
  patch(document.getElementById('trouble'), name && h('p',
    h('strong', `${name}. `), advice, feed.now !== null && ` What you see is stale, from ${clock(feed.now)}.`));
}
