/** Hosts entities in a worker: their threads, their objects and their shards' logs. */
@NullMarked
package dev.troupe.internal.entity;

import org.jspecify.annotations.NullMarked;
