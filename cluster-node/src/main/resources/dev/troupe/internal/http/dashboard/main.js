// Picks the page that the address names, follows its routes, and draws it whenever they change.
//
// A page is a function from the id in the address, and a way to ask for drawing, to an object with:
//   routes(feed)  the routes that it needs, which may depend on what has come so far
//   view(feed)    its content

import { autoscalerPage } from './autoscaler.js';
import { showConnection } from './connection.js';
import { h, patch } from './dom.js';
import { entitiesPage } from './entities.js';
import { experimentPage } from './experiment.js';
import { experimentsPage } from './experiments.js';
import { Feed } from './feed.js';
import { jobPage } from './job.js';
import { jobsPage } from './jobs.js';
import { nodesPage } from './nodes.js';
import { empty, heading } from './parts.js';
import { arrive, leave, restore } from './places.js';
import { followTheme } from './theme.js';

const PAGES = new Map([
  ['nodes', nodesPage],
  ['autoscaler', autoscalerPage],
  ['jobs', jobsPage],
  ['jobs/', jobPage],
  ['entities', entitiesPage],
  ['experiments', experimentsPage],
  ['experiments/', experimentPage],
]);

const missingPage = () => ({
  routes: () => ['status'],
  view: () => [heading('Not found'), empty('There is no such page', h('a', { href: '#/nodes' }, 'Go to the nodes'))],
});

const main = document.querySelector('main');
const feed = new Feed(draw);
let page;

function open() {
  const [, section, id] = /^#\/(\w+)(?:\/([\w-]+))?$/.exec(location.hash || '#/nodes') ?? [];
  const place = arrive();
  page = place?.page ?? (PAGES.get(id ? `${section}/` : section) ?? missingPage)(id, draw);
  if (place) feed.recall(place.answers);
  for (const link of document.querySelectorAll('nav a')) {
    link.ariaCurrent = link.hash === `#/${section}` ? 'page' : null;
  }
  patch(main);
  return place;
}

function draw() {
  feed.follow(page.routes(feed));
  showConnection(feed);
  patch(main, page.view(feed));
  document.title = [main.querySelector('h1')?.textContent, 'Troupe'].filter(Boolean).join(' · ');
}

addEventListener('hashchange', () => {
  leave({ page, answers: feed.answers });
  const place = open();
  draw();
  restore(place);
});
document.getElementById('skip').onclick = () => main.focus();
open();
followTheme(document.getElementById('theme'), draw);
