package dev.troupe.it.simulator;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.RefId;
import java.util.List;

/** The truth about one ref, which no core can see. */
final class Fact {
    enum Kind {
        PUT,
        SPOOLED,
        RESULT,
        GATHERING,
        READINESS,
        HANDLE,
        /** What an actor has saved, or the ref by which its job passes that on. */
        STATE
    }

    final RefId id;
    final Kind kind;
    final JobModel job;

    /** The work that makes it, or the actor that it is a handle to; otherwise null. */
    Plan plan;

    List<Fact> parts = List.of();

    /** It goes through the store. */
    boolean large;

    /** It is inline, but so large that several together need more than one frame. */
    boolean bulky;

    /** It may have refs inside. */
    boolean nests;

    /** Making it takes no call to an actor that exists already, so an actor can wait for it without a deadlock. */
    boolean pure = true;

    /** A copy of it has been destroyed. */
    boolean damaged;

    /** How many calls an actor had begun when it saved this. */
    int calls;

    boolean succeeded;
    Failure.Kind failedWith;

    /** The run whose value was read first. */
    Run madeBy;

    Fact(RefId id, Kind kind, JobModel job) {
        this.id = id;
        this.kind = kind;
        this.job = job;
    }

    boolean travels() {
        return !bulky;
    }

    boolean isReadable() {
        return kind != Kind.HANDLE;
    }

    boolean isArgument() {
        return travels() && isReadable();
    }

    boolean isLeaf() {
        return isArgument() && !nests && kind == Kind.PUT;
    }
}
