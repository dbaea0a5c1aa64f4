/**
 * Decides what runs in a worker, and what its jobs hear of it. It has no threads, locks or clocks of its own.
 *
 * <p>Short successes may bypass the job, which gets only a count of them each second. A wait for such work lends its
 * CPUs only after 1 to 2 ms.
 *
 * <p>Unless the job is durable, a worker asks for a route at its third call to an actor of its own job. The job passes
 * on that worker's earlier calls, has the actor's worker admit the route, and says where that listens. The actor's
 * worker keeps results until they are received. The caller closes the route when work with unfinished calls ends or
 * submits, when an actor in its worker is stopped, when an unfinished call's ref is needed elsewhere, and when a call
 * carries refs, fails, prints, has a large result or has itself used the job. Routes are also given up before an actor
 * moves, when it dies, for a listing, and when calls have stalled for 2 s. Before the job tells a caller anything, it
 * says how many calls it has sent to the actor, and a direct call waits at the actor for those.
 *
 * <p>A child stays local if it is retriable and has its parent's resources and small, ready arguments. At most 8 ms of
 * such work waits. It is handed to the job if nothing moves for 1 ms (10 ms for tiny tasks), and at the age of 50 ms.
 * One that is running then becomes a second attempt on its parent's lease.
 */
@NullMarked
package dev.troupe.internal.worker.core;

import org.jspecify.annotations.NullMarked;
