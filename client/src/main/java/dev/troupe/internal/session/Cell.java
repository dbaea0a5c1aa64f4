package dev.troupe.internal.session;

import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.RefId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a process knows of one ref, which all its instances there share. Guarded by the session's lock. */
final class Cell {
    final RefId id;

    /** How often the job has given it to this process. */
    int holds;

    /** The instances, waits and payloads in this process that keep it. */
    int users;

    /** Null until it is known, and again while a fresh one is asked for. */
    volatile @Nullable Outcome outcome;

    volatile boolean done;

    /** The job will send its outcome. */
    boolean watched;

    /** The job has forgotten it, and its one instance keeps the outcome like any Java object. */
    boolean local;

    /** Its one instance, while that is pending and has gone nowhere, and so needs no watching for collection. */
    @Nullable
    RefInstance<?> untracked;

    List<Cell> inner = List.of();

    @Nullable
    List<Runnable> listeners;

    Cell(RefId id) {
        this.id = id;
    }
}
