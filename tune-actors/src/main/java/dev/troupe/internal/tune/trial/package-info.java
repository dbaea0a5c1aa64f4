/**
 * The Trial: a sharded actor on the heads that owns one trial's group, attempts and retries.
 *
 * <p>The Experiment sends it a desired state: the group, the counts of attempts, and what has become of the last one.
 * The Trial declares the group to the ledger, judges whether a failure is charged, and orders a start once the group is
 * reserved. The Experiment then submits the function as a task without retries in the first bundle. Reports come back
 * through the job. The Experiment stores the checkpoint, journals the report with what the scheduler made of it, and
 * only then answers.
 */
@NullMarked
package dev.troupe.internal.tune.trial;

import org.jspecify.annotations.NullMarked;
