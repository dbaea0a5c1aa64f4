package dev.troupe.it.simulator;

import dev.troupe.internal.wire.RefId;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What must hold in every simulation. Each names the guarantee that it stands for. */
enum Invariant {
    /** 1: all who see a ref's outcome see the same success or the same failure, unless its value is lost. */
    OUTCOME_IS_FINAL,
    /** 1: a value that is read for a ref was made for that ref. */
    VALUE_IS_RIGHT,
    /** 1: nobody sees the result of an attempt that the job has called off. */
    STALE_ATTEMPT_IS_IGNORED,
    /** 1 and 3: a task with retries(0) starts once and is never pipelined; a call starts once for each retry. */
    AT_MOST_ONCE,
    /** 2 and 8: each failure follows from what befell that very task, and from its own budget of retries. */
    FAILURE_HAS_A_CAUSE,
    /** 3: the calls of one caller start in order, across restarts too. */
    CALLS_START_IN_ORDER,
    /** 3: a call starts before those of the tasks that its caller goes on to submit, and of whoever reads its caller's result. */
    CALLS_FOLLOW_THEIR_CAUSES,
    /** An actor whose spawn was refused never runs. */
    REFUSED_ACTOR_NEVER_RUNS,
    /** A group whose name was taken reserves nothing. */
    REFUSED_GROUP_HOLDS_NOTHING,
    /** 5: no bundle is used before all are held; a group keeps to its strategy, and lacks bundles only for want of room. */
    GROUP_IS_WHOLE,
    /** Work gets the bundle, the labels and the resources that it asked for, and sees only its own GPUs. */
    WORK_RUNS_WHERE_IT_ASKED,
    /** 4: leases and bundles fit their node, leases their bundle and both their GPUs, apart from loans that are being given back. */
    LEASES_FIT_THE_NODE,
    /** 4: work has a lease for as long as it runs. */
    WORK_HAS_A_LEASE,
    /** 7: the job keeps each ref that a process holds. */
    HELD_REF_IS_KEPT,
    /** 7: what the job counts as it goes agrees with a recount. */
    BOOKS_BALANCE,
    /** 8: a job is ended only if its driver has finished, has died, or was out of touch for too long. */
    JOB_SURVIVES,
    /** 8: once the faults stop, every wait ends. */
    EVERY_REF_RESOLVES,
    /** 7: once the refs are released, no entry, blob, lease, bundle, worker or live record is left, and no core is busy. */
    EVERYTHING_COMES_BACK,
    /** 6: a node leaves only with no work and, before a deadline, no driver; its instance is stopped only then. */
    REMOVAL_SPARES_WORK,
    /** 6: a value that a job keeps is pinned on some node all through a removal. */
    REMOVAL_LOSES_NO_OBJECT,
    /** 12: an actor that saves its state never goes on from before a result that it has passed on. */
    STATE_IS_NOT_OLDER_THAN_RESULTS,
    /** 2: an actor that has only been moved has the state that all its calls so far have given it. */
    MOVED_STATE_IS_INTACT,
    /** In the end the instances that run are the journal's, are members, and are no more than the minimum. */
    LAUNCHES_ADD_UP,
    /** No launch takes a type or the cluster over its cap. Nodes that are leaving do not count. */
    CAPS_HOLD,
    /** A rank starts once, and a launch ends with its first failure or, with all its output, in success. */
    RANKS_END_AS_ONE,
    /** Once the faults stop an experiment ends, and only a target or a failure ends it before its trials. */
    EXPERIMENT_ENDS,
    /** A trial is charged only with what it threw and with crashes of its own JVM, and fails only by those charges. */
    LOSS_IS_NO_FAILURE,
    /** A trial goes on from its latest checkpoint, and none of its iterations is kept twice or skipped. */
    ITERATIONS_COUNT_ONCE,
    /** An attempt at a trial starts only after the last has ended, and only the running one's reports are kept. */
    ONE_ATTEMPT_COUNTS,
    /** An experiment that is over gives back each trial's group, while its job goes on. */
    TRIALS_GIVE_BACK,
    /** Replaying an experiment's facts gives the book that it has. */
    FACTS_REPLAY,
    /** In a durable job a start or a result is recorded before it has any effect, and a recorded task never runs again. */
    RECORDS_COME_FIRST,
    /** A durable job's attempt starts once, after the last one's job has ended, and only it moves the log, the folder and the outcome. */
    ONE_DRIVER_COUNTS,
    /** Once a run of a durable job has an outcome it keeps it, and has no further attempt. */
    DURABLE_OUTCOME_IS_FINAL,
    /** Once the faults stop a durable job ends: by its exit, by a stop, or by crashes that made no progress. */
    DURABLE_JOB_ENDS,
    /** Each call to an entity takes effect once, in its caller's order, and is answered from the latest state. */
    ENTITIES_ARE_LINEARIZABLE,

    /** A stream's reader gets each value once and in order, whatever befalls them, and a new producer only if it needs one. */
    STREAMS_HAVE_NO_GAP,

    /** A member that is dead, paused or cut off is found silent within a bound, also if the oldest head goes with it. */
    SILENCE_IS_FOUND,
    /** No member is declared down, or found silent by a healthy one, unless a fault has struck it. */
    HEALTHY_MEMBER_IS_TRUSTED,
    /** Of two members that reach all but each other, one at most is declared down. */
    CUT_COSTS_ONE_MEMBER,
    /** Each join, silence and removal reaches every member within a bound, and then gossip rests. */
    CHANGES_REACH_ALL,

    /** No input makes a core throw. */
    NO_CORE_THROWS;

    void require(boolean holds, RefId subject, String otherwise) {
        if (!holds) {
            throw broken(subject, otherwise);
        }
    }

    Violation thrown(Throwable thrown) {
        String where = Stream.of(thrown.getStackTrace())
                .limit(12)
                .map(frame -> "\n    at " + frame)
                .collect(Collectors.joining());
        return broken(null, thrown + where);
    }

    Violation broken(RefId subject, String detail) {
        return new Violation(this, subject, detail);
    }
}
