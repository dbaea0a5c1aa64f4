package dev.troupe.internal.session.core;

import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.RefId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a process knows of one ref, which all its instances there share. Guarded by the session's lock. */
public final class RefState {
    public final RefId id;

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

    /** A message has named it. */
    boolean shared;

    /** Its one instance, while that is pending and has gone nowhere, and so needs no watching for collection. */
    RefTable.@Nullable Instance untracked;

    /** Tells the job of the work that makes it; null unless that is unfinished, and the job does not know of it. */
    @Nullable
    Runnable publisher;

    List<RefState> inner = List.of();

    @Nullable
    List<Runnable> listeners;

    public RefState(RefId id) {
        this.id = id;
    }

    /** Makes the cell of a small value, which the job need not hear of yet. Needs no lock. */
    public static RefState local(RefId id, Outcome outcome) {
        RefState cell = new RefState(id);
        cell.users = 1;
        cell.local = true;
        cell.outcome = outcome;
        cell.done = true;
        return cell;
    }

    public @Nullable Outcome outcome() {
        return outcome;
    }

    public boolean isDone() {
        return done;
    }

    public void unlisten(Runnable listener) {
        if (listeners != null) {
            listeners.remove(listener);
        }
    }
}
