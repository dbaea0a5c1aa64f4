package dev.troupe.internal.store.core;

/**
 * The bounds of a store.
 *
 * @param fullWaitMillis how long a write or a fetch waits for room
 * @param fetches how many fetches may be under way
 * @param fetchBytes how large they may be together; a larger blob is fetched alone
 */
public record StoreLimits(
        long capacityBytes, long spillQuotaBytes, long fullWaitMillis, int fetches, long fetchBytes) {}
