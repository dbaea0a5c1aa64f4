// The kinds of entities.

import { h } from './dom.js';
import { number } from './format.js';
import { badge, card, empty, heading, loaded, table } from './parts.js';

export const entitiesPage = () => ({
  routes: () => ['entities'],
  view: feed => [
    heading('Entities'),
    loaded(feed, 'entities', ({ entities }) => card('Kinds', null, entities.length === 0
      ? empty('The cluster has no entities', ['A program makes a kind with ', h('code', 'cluster.entities'), '.'])
      : table('Kinds of entities', entities, each => each.kind, [
        { title: 'Kind', class: 'name', cell: each => [h('strong', each.kind), h('div.remark', each.trouble ?? `version ${each.version}`)] },
        { title: 'State', cell: each => badge(each.state) },
        { title: 'Stored', class: 'number', cell: each => number(each.entities) },
        { title: 'In memory', class: 'number', cell: each => number(each.inMemory) },
        { title: 'Calls', class: 'number', cell: each => number(each.calls) },
        { title: 'Nodes', class: 'wide', cell: each => each.nodes.join(', ') || 'none' },
      ], 'stacks'))),
  ],
});
