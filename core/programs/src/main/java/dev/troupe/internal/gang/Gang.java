package dev.troupe.internal.gang;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.ProcessCall;
import dev.troupe.internal.wire.ProcessReply;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Owns the ranks of one launch: their start, input, PMI exchange and outcome. Their Process actors exist already, each
 * with one {@link ProcessCall.Read} under way. The first rank to fail ends the rest. There is an outcome only when every
 * rank's output is complete, or the rank is lost. It stores nothing and restarts no rank: its caller may launch again.
 */
public final class Gang {
    /** How long ranks have between SIGTERM and SIGKILL. */
    public static final long GRACE_MS = 2000;

    private static final int FAILED = 1;

    /** Where a rank runs. With no binding, it may use any core. */
    public record Place(String node, String directory, ProcessCall.@Nullable Binding binding) {}

    /** What so many ranks in a row run. */
    public record Part(int ranks, List<String> argv, Map<String, String> env, boolean directoryRequired) {}

    /**
     * What the ranks run.
     *
     * @param inputTo the ranks that read the launcher's input
     * @param pmiId a secret, by which a PMI port knows its own rank from other processes of the machine
     * @param watched whether their nodes note which files and servers they use
     */
    public record Program(List<Part> parts, Set<Integer> inputTo, int pmiId, boolean watched) {
        public Program(List<Part> parts, Set<Integer> inputTo, int pmiId) {
            this(parts, inputTo, pmiId, false);
        }
    }

    /**
     * How it ended.
     *
     * @param why null if every rank succeeded
     * @param lost whether a node's loss or drain was the cause, and not the program
     */
    public record Result(int code, @Nullable String why, boolean lost) {}

    public interface Effects {
        void call(int rank, ProcessCall call);

        /** The rank is read again only once this has returned. */
        void output(int rank, boolean error, byte[] bytes);

        /** Asks for one more call of {@link #input}. */
        void wantInput();
    }

    private final List<Place> places;
    private final Program program;
    private final Effects effects;
    private final PmiServer pmi;
    private final Set<Integer> running = new LinkedHashSet<>();
    private final Set<Integer> speaking = new LinkedHashSet<>();
    private final Set<Integer> reading = new TreeSet<>();
    private final Set<Integer> writesUnanswered = new LinkedHashSet<>();
    private @Nullable Result failure;
    private long killAtMs = Long.MAX_VALUE;
    private boolean killed;
    private boolean rankIsBlamed;

    public Gang(List<Place> places, Program program, Effects effects) {
        this.places = places;
        this.program = program;
        this.effects = effects;
        pmi = new PmiServer(
                places.stream().map(Place::node).toList(),
                program.parts().stream().map(Part::ranks).toList(),
                (rank, lines) -> effects.call(rank, new ProcessCall.Pmi(lines)));
    }

    public void start() {
        RankVariables variables =
                new RankVariables(places.stream().map(Place::node).toList(), program.pmiId());
        List<Part> parts = program.parts().stream()
                .flatMap(part -> Collections.nCopies(part.ranks(), part).stream())
                .toList();
        for (int rank = 0; rank < places.size(); rank++) {
            Place place = places.get(rank);
            Part part = parts.get(rank);
            boolean input = program.inputTo().contains(rank);
            running.add(rank);
            speaking.add(rank);
            if (input) {
                reading.add(rank);
            }
            effects.call(
                    rank,
                    new ProcessCall.Start(
                            part.argv(),
                            variables.of(rank, part.env()),
                            place.directory(),
                            part.directoryRequired(),
                            input,
                            program.pmiId(),
                            variables.offersPmix() ? rank : null,
                            place.binding(),
                            program.watched()));
        }
        askForInput();
    }

    public void receive(int rank, ProcessReply news, long nowMs) {
        if (news instanceof ProcessReply.Progress progress && speaking.contains(rank)) {
            progressed(rank, progress, nowMs);
        } else if (news instanceof ProcessReply.Taken taken) {
            written(rank, taken.open());
        }
    }

    private void progressed(int rank, ProcessReply.Progress progress, long nowMs) {
        pmi.receive(rank, progress.pmi());
        ProcessReply.Exit exit = progress.exit();
        if (exit != null && running.remove(rank)) {
            if (exit.code() != 0) {
                blame(rank, exit.code(), exit.predicate(), nowMs);
            }
            written(rank, false);
        }
        if (progress.over()) {
            pmi.ended(rank);
        }
        PmiServer.Breach breach = pmi.breach();
        if (breach != null) {
            blame(breach.rank(), breach.code(), breach.predicate(), nowMs);
        }
        if (progress.out().length > 0) {
            effects.output(rank, false, progress.out());
        }
        if (progress.err().length > 0) {
            effects.output(rank, true, progress.err());
        }
        if (progress.over()) {
            speaking.remove(rank);
        }
        // After the last word this is never answered, but it fails if the node is lost.
        effects.call(rank, new ProcessCall.Read());
    }

    private void blame(int rank, int code, String predicate, long nowMs) {
        rankIsBlamed |= failure == null;
        fail(new Result(code, describe(rank) + " " + predicate, false), nowMs);
    }

    /** A rank may fail because its peer has gone, before the news of that comes. So a running rank's loss takes the blame from it. */
    public void lost(int rank, String cause, long nowMs) {
        boolean wasRunning = running.remove(rank);
        written(rank, false);
        String why = describe(rank) + " was lost: " + cause;
        if (speaking.remove(rank)) {
            if (wasRunning && rankIsBlamed) {
                rankIsBlamed = false;
                failure =
                        new Result(FAILED, why + "; " + requireNonNull(failure).why(), true);
            }
            fail(new Result(FAILED, why, true), nowMs);
        }
    }

    /** Takes the next of the launcher's input. None is its end. */
    public void input(byte[] bytes) {
        List<Integer> readers = List.copyOf(reading);
        if (bytes.length == 0) {
            reading.clear();
        } else {
            writesUnanswered.addAll(readers);
        }
        readers.forEach(rank -> effects.call(rank, new ProcessCall.Write(bytes)));
    }

    private void written(int rank, boolean takesMore) {
        if (!takesMore) {
            reading.remove(rank);
        }
        if (writesUnanswered.remove(rank) && writesUnanswered.isEmpty()) {
            askForInput();
        }
    }

    private void askForInput() {
        if (!reading.isEmpty()) {
            effects.wantInput();
        }
    }

    public void signal(String name) {
        running.forEach(rank -> effects.call(rank, new ProcessCall.Signal(name)));
    }

    /** Ends all ranks with this result, unless one has failed already. */
    public void fail(Result result, long nowMs) {
        fail(result, "TERM", nowMs);
    }

    /** Does the same with another first signal. */
    public void fail(Result result, String signal, long nowMs) {
        if (failure == null) {
            failure = result;
            killAtMs = nowMs + GRACE_MS;
            signal(signal);
        }
    }

    /** Returns when it next wants a {@link #tick}. */
    public long dueAtMs() {
        return killAtMs;
    }

    public void tick(long nowMs) {
        if (nowMs >= killAtMs) {
            killAtMs = Long.MAX_VALUE;
            killed = true;
            signal("KILL");
        }
    }

    /** Returns whether the ranks have been sent SIGKILL, after which only a silent node can keep one from ending. */
    public boolean isKilled() {
        return killed;
    }

    /** Stops waiting for killed ranks, and names a node that has not answered. */
    public void giveUp() {
        Result cause = requireNonNull(failure);
        String silence = "node " + places.get(speaking.iterator().next()).node()
                + " does not answer; its ranks end once it does";
        String why = Objects.toString(cause.why(), "");
        failure = new Result(cause.code(), why.isEmpty() ? silence : why + ", and " + silence, cause.lost());
        speaking.clear();
    }

    /** Returns null until every rank is over. */
    public @Nullable Result result() {
        if (!speaking.isEmpty()) {
            return null;
        }
        return failure == null ? new Result(0, null, false) : failure;
    }

    private String describe(int rank) {
        return "rank " + rank + " on node " + places.get(rank).node();
    }
}
