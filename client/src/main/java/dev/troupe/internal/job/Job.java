package dev.troupe.internal.job;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The parts of one job's state, through which they reach each other. */
final class Job {
    final JobSettings settings;
    final Endpoint endpoint;
    final Story story = new Story();
    final Peers peers;
    final Entries entries;
    final Blobs blobs;
    final Lineage lineage;
    final Pools pools;
    final Tasks tasks;
    final Actors actors;
    final Calls calls;
    final Directory directory;
    final Leases leases;
    final Moves moves;
    final Evictions evictions;
    final Deadlocks deadlocks;
    final BackPressure backPressure;
    final Handovers handovers;
    final Requests requests;
    final Groups groups;
    final Inquiries inquiries;
    final Caching caching;
    final Trials trials;
    final Chronicle chronicle;
    long nowMs;

    /** Null until the driver has attached. */
    @Nullable
    NodeId attachedTo;

    /** What the job wants the cluster to be able to hold. */
    List<Amounts> floor = List.of();

    private final Deque<Runnable> agenda = new ArrayDeque<>();

    @SuppressWarnings("NullAway") // The parts only keep the reference until they are first called.
    Job(JobSettings settings, Consumer<Frame> network, Consumer<ToProcess> driver) {
        this.settings = settings;
        endpoint = new Endpoint(settings.id(), network);
        peers = new Peers(this, driver);
        entries = new Entries(this);
        blobs = new Blobs(this);
        lineage = new Lineage(this);
        pools = new Pools(this);
        tasks = new Tasks(this);
        actors = new Actors(this);
        calls = new Calls(this);
        directory = new Directory(this);
        leases = new Leases(this);
        moves = new Moves(this);
        evictions = new Evictions(this);
        deadlocks = new Deadlocks(this);
        backPressure = new BackPressure(this);
        handovers = new Handovers(this);
        requests = new Requests(this);
        groups = new Groups(this);
        inquiries = new Inquiries(this);
        caching = new Caching(this);
        trials = new Trials(this);
        chronicle = new Chronicle(this);
    }

    /** Defers a step until the current one is over, so that a chain of any length needs no deep stack. */
    void later(Runnable step) {
        agenda.add(step);
    }

    /** Takes the deferred steps, and frees what they leave unheld. */
    void settle() {
        do {
            for (Runnable step = agenda.poll(); step != null; step = agenda.poll()) {
                step.run();
            }
        } while (entries.collect());
    }
}
