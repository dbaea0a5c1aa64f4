package dev.troupe.it.simulator;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Question;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Reply;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.TrialNews;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** One process's part in a job. It counts holds, takes over small results and reads values as a real session does. */
final class SessionModel {
    static final long PAUSE_AFTER_MISS_MS = 100;

    /** The process around a session. */
    interface Port {
        void send(FromProcess message);

        NodeModel node();

        boolean isOpen();
    }

    /** What the process knows of one ref. Each use of it is counted, and ends in a {@link #drop}. */
    static final class Cell {
        final Fact fact;
        int holds;
        int users;
        Outcome outcome;
        boolean watched;

        /** The job has forgotten it, or has not heard of it. */
        boolean local;

        /** Nothing but its submitter has had it, so its outcome may be taken over. */
        boolean untravelled;

        /** The job has sent it here, and so must know of the hold. */
        boolean accepted;

        List<Cell> inner = List.of();
        final List<Runnable> listeners = new ArrayList<>();

        Cell(Fact fact) {
            this.fact = fact;
        }
    }

    final JobModel job;
    final WorkerId self;
    final Port port;
    final Map<RefId, Cell> cells = new LinkedHashMap<>();
    /** Who awaits each call to a Process actor, whose outcome the history knows nothing of. */
    final Map<RefId, Consumer<Outcome>> unjudged = new HashMap<>();

    /** Who hears of the trials of each experiment that runs. */
    final Map<Long, Consumer<TrialNews>> experiments = new HashMap<>();

    private final World world;
    private final Map<Long, Consumer<Reply>> questions = new HashMap<>();
    private long lastNumber;
    boolean ended;

    SessionModel(World world, JobModel job, WorkerId self, Port port) {
        this.world = world;
        this.job = job;
        this.self = self;
        this.port = port;
    }

    void end() {
        ended = true;
    }

    void send(FromProcess message) {
        if (!ended) {
            port.send(message);
        }
    }

    RefId mintId(int count) {
        lastNumber += count;
        return new RefId(job.id.value(), self.value(), lastNumber - count + 1);
    }

    Cell mint(Fact fact, boolean outcomeFollows) {
        Cell cell = use(fact.id);
        cell.holds = 1;
        cell.watched = outcomeFollows;
        cell.untravelled = outcomeFollows;
        return cell;
    }

    Cell local(Fact fact, Outcome outcome) {
        Cell cell = new Cell(fact);
        cell.users = 1;
        cell.local = true;
        cell.outcome = outcome;
        return cell;
    }

    /** Begins another use of a ref that something else keeps alive for now. */
    Cell use(RefId id) {
        Cell cell = cells.computeIfAbsent(id, _ -> new Cell(world.history.fact(id)));
        cell.users++;
        return cell;
    }

    /** Prepares refs for a message that names them. */
    List<RefId> share(List<Cell> shared) {
        for (Cell cell : shared) {
            cell.untravelled = false;
            if (cell.local) {
                cell.local = false;
                cell.holds = 1;
                cells.put(cell.fact.id, cell);
                send(new FromProcess.Put(cell.fact.id, cell.outcome));
            }
        }
        return idsOf(shared);
    }

    static List<RefId> idsOf(List<Cell> cells) {
        return cells.stream().map(cell -> cell.fact.id).toList();
    }

    List<Cell> accept(List<RefId> ids) {
        List<Cell> accepted = new ArrayList<>();
        for (RefId id : ids) {
            Cell cell = use(id);
            cell.holds++;
            cell.accepted = true;
            accepted.add(cell);
        }
        return accepted;
    }

    void drop(Cell cell) {
        if (--cell.users == 0 && !cell.local) {
            forget(cell);
            cell.inner.forEach(this::drop);
        }
    }

    private void forget(Cell cell) {
        cells.remove(cell.fact.id);
        if (cell.holds > 0) {
            send(new FromProcess.Release(cell.fact.id, cell.holds));
            cell.holds = 0;
        }
    }

    void ask(Question question, Consumer<Reply> then) {
        long request = mintId(1).number();
        questions.put(request, then);
        send(new FromProcess.Ask(request, question));
    }

    void receive(ToProcess message) {
        switch (message) {
            case ToProcess.Resolved resolved
            when unjudged.containsKey(resolved.id()) -> {
                unjudged.remove(resolved.id()).accept(resolved.outcome());
                send(new FromProcess.Release(resolved.id(), 1));
            }
            case ToProcess.Resolved resolved -> resolved(resolved.id(), resolved.outcome());
            case ToProcess.Answer answer -> questions.remove(answer.request()).accept(answer.reply());
            case ToProcess.OfTrial of -> heard(of.news());
            case ToProcess.Collect _ -> {} // The model lets go of every ref by itself, in time.
            default -> throw new AssertionError("a session cannot act on " + message);
        }
    }

    private void heard(TrialNews news) {
        Consumer<TrialNews> listener = experiments.get(news.trial().experiment());
        if (listener != null) {
            listener.accept(news);
        } else if (news instanceof TrialNews.Reported report) {
            send(new FromProcess.Verdict(report.ticket(), new Reply.Halt()));
        }
    }

    private void resolved(RefId id, Outcome outcome) {
        List<Cell> inner = outcome instanceof Payload payload ? accept(payload.refs()) : List.of();
        Cell cell = cells.get(id);
        if (cell != null && cell.holds > 0 && !ended) {
            world.history.resolved(cell.fact, outcome);
        }
        if (cell == null || cell.outcome != null) {
            inner.forEach(this::drop);
            return;
        }
        List<Cell> stale = cell.inner;
        cell.inner = inner;
        stale.forEach(this::drop);
        if (cell.untravelled && (outcome instanceof Payload.Inline || outcome instanceof Failure) && inner.isEmpty()) {
            cell.local = true;
            forget(cell);
        }
        cell.untravelled = false;
        cell.outcome = outcome;
        cell.listeners.forEach(listener -> world.time.after(0, listener));
        cell.listeners.clear();
    }

    /** Runs the listener once the cell, which has no outcome yet, has one. */
    void listen(Cell cell, Runnable listener) {
        if (!cell.watched) {
            cell.watched = true;
            send(new FromProcess.Watch(cell.fact.id));
        }
        cell.listeners.add(listener);
    }

    /** The bytes were not where this outcome said, so the next wait asks the job again. */
    void doubt(Cell cell, Outcome stale) {
        if (stale.equals(cell.outcome)) {
            cell.outcome = null;
            cell.watched = false;
        }
    }

    /** Writes a value to the store of whichever node this process has its link to. */
    void store(Value value, Consumer<Payload.Stored> then) {
        NodeModel node = port.node();
        BlobId blob = new BlobId(job.id, self, mintId(1).number());
        send(new FromProcess.Writing(blob, node.id));
        long size = world.dice.oneOf(100_000, 4_000_000);
        node.store.write(blob, size, value, () -> !ended && port.isOpen() && node.equals(port.node()), written -> {
            if (written) {
                then.accept(new Payload.Stored(blob, size, value.refs(), List.of(node.id)));
            } else if (!ended) {
                send(new FromProcess.Abandon(blob));
                world.time.after(PAUSE_AFTER_MISS_MS, () -> store(value, then));
            }
        });
    }

    /** Reads and checks the value of a ref. Answers with the refs inside it, or with null if a blob cannot be had. */
    void read(Fact fact, Payload payload, Consumer<List<RefId>> then) {
        switch (payload) {
            case Payload.Inline inline -> then.accept(world.history.read(fact, world.history.decode(inline)));
            case Payload.Stored stored ->
                port.node()
                        .store
                        .open(stored, value -> then.accept(value == null ? null : world.history.read(fact, value)));
            case Payload.Gathered gathered -> {
                Invariant.VALUE_IS_RIGHT.require(
                        gathered.parts().size() == fact.parts.size(), fact.id, "has the wrong number of parts");
                readParts(fact.parts, gathered, 0, then);
            }
        }
    }

    private void readParts(List<Fact> facts, Payload.Gathered gathered, int index, Consumer<List<RefId>> then) {
        if (index == facts.size()) {
            then.accept(gathered.refs());
            return;
        }
        read(facts.get(index), gathered.parts().get(index), refs -> {
            if (refs == null) {
                then.accept(null);
            } else {
                readParts(facts, gathered, index + 1, then);
            }
        });
    }
}
