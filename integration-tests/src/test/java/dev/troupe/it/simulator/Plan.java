package dev.troupe.it.simulator;

import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A task, a call or an actor: what it will do when it runs, and what has befallen it so far. */
final class Plan {
    final RefId id;
    final JobModel job;
    final Script submitter;
    final int depth;

    /** Its arguments in order, and then what else it waits for. */
    final List<Fact> inputs = new ArrayList<>();

    final List<Fact> results = new ArrayList<>();

    int retries;
    boolean retriesOnThrow;
    boolean timed;
    boolean impossible;
    int priority;
    /** Null unless {@link Placing} has picked it. */
    Shape shape;
    /** The group that it runs in or waits for; null if there is none. */
    GroupPlan group;
    /** The one node that it may run on; null if there is no such node. */
    NodeModel pinnedTo;

    /** Null unless it is an actor. */
    ActorOptions actor;

    /** Null unless it is a call. */
    Plan target;

    /** A call's place among those of its submitter. */
    int order;

    int durationMs;
    int moves;

    /** It may block in a Troupe wait, which work that holds anything but CPUs must not. */
    boolean waits;

    // How many of its first runs misbehave in each way.
    int throwings;
    int crashes;
    int overruns;

    int overrunMs;

    /** It ignores interrupts. */
    boolean stubborn;

    boolean checkpointed;

    boolean failsToSave;

    /** It has passed on a result while another call kept it from saving. */
    boolean wasUnsaved;

    /** What it does in place of random moves; null unless a test directs it. */
    Workload.Move body;

    /** How many calls all the incarnations of this actor have begun. */
    int callsBegun;

    /** How many calls the state of this actor had when it last passed on a result. */
    int callsShown;

    int saves;
    int starts;
    int thrown;
    boolean cancelled;
    boolean killed;
    boolean refused;
    final Set<WorkerId> sentTo = new LinkedHashSet<>();

    /** The last call that any incarnation of this actor has started for the first time, for each caller. */
    final Map<Script, Integer> lastCalls = new HashMap<>();

    /** The callers of this actor that have made a call with arguments, which may hold back their later ones. */
    final Set<Object> heldBack = new HashSet<>();

    /** What its submitter knew; null unless it is a task. */
    Past past;

    /** The calls to the same actor that must start before this one. */
    List<Plan> follows = List.of();

    boolean overtaken;

    Plan(RefId id, Script submitter) {
        this.id = id;
        this.submitter = submitter;
        job = submitter.session.job;
        depth = submitter.run() == null ? 0 : submitter.run().plan.depth + 1;
        durationMs = submitter.dice.oneOf(0, 0, 0, 1, 5, 40, 300);
        job.budget--;
    }

    boolean isMovable() {
        return checkpointed || actor.restarts() > 0;
    }

    /** Returns the key of an actor's record, or null if it has none. */
    String name() {
        return actor.name() == null && actor.detached() ? id.toString() : actor.name();
    }

    @Override
    public String toString() {
        String what = actor != null ? "actor with " + actor : target != null ? "call to " + target.id : "task";
        return what + ", retries " + retries + (timed ? ", timed" : "") + (checkpointed ? ", checkpointed" : "")
                + (stubborn ? ", stubborn" : "")
                + (shape == null ? "" : ", " + shape) + ", inputs "
                + inputs.stream().map(input -> input.id).toList()
                + (submitter.run() == null ? "" : ", child of " + submitter.run().plan.id);
    }
}
