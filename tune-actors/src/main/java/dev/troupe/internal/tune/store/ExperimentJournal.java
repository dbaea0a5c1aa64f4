package dev.troupe.internal.tune.store;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.tune.core.ExperimentState;
import dev.troupe.internal.tune.core.Fact;
import dev.troupe.tune.Space;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An append-only file of JSON lines: a header, and then the facts of one step on each line, so that they count all or none. */
public final class ExperimentJournal implements AutoCloseable {
    static final String NAME = "journal.jsonl";

    private final Path file;
    private final Header header;
    private final List<Step> steps = new ArrayList<>();

    /** Where the last whole line ends. */
    private long length;

    private long elapsedMs;
    private @Nullable Recipe recipe;
    /** The space of the last run. */
    private @Nullable StoredSpace space;
    /** This run's space, while it is wider and not yet recorded. */
    private @Nullable Fields wider;

    private boolean widened;

    // Unlike a channel, it is not closed by the interrupt that ends a run.
    private @Nullable RandomAccessFile out;

    private record Step(int line, List<Fact> facts) {}

    /**
     * Reads the journal, if there is one, and changes nothing.
     *
     * @param wanted whose seed counts only if the experiment is new
     * @throws IllegalArgumentException if it is damaged, or is another experiment's
     */
    ExperimentJournal(Path file, Header wanted) throws IOException {
        this(file, wanted, wanted::conflictWith);
        if (space != null) {
            Fields now = Header.describe(wanted.space());
            space.whyNotWithin(now).ifPresent(how -> {
                throw new IllegalArgumentException(file.getParent() + " holds an experiment with another space: " + how
                        + "; a space may only be widened, so choose another directory for this experiment");
            });
            wider = space.isSameAs(now) ? null : now;
            widened |= wider != null;
        }
    }

    private ExperimentJournal(Path file, Header wanted, Function<Fields, Optional<String>> conflicts)
            throws IOException {
        this.file = file;
        header = Files.exists(file) ? read(wanted, conflicts) : wanted;
    }

    /** Reads the journal of an experiment that may have any goal and space. */
    static ExperimentJournal ofAnother(Path file, Header ours) throws IOException {
        return new ExperimentJournal(file, ours, Header::whyUnreadable);
    }

    private Header read(Header wanted, Function<Fields, Optional<String>> conflicts) throws IOException {
        Header found = wanted;
        try (InputStream in = new BufferedInputStream(new FileInputStream(file.toFile()))) {
            int number = 0;
            for (byte[] line = nextLine(in); line != null; line = nextLine(in)) {
                Optional<String> conflict = Optional.empty();
                try {
                    Fields fields = Fields.of(JsonLine.read(line));
                    if (++number == 1) {
                        conflict = conflicts.apply(fields);
                        if (conflict.isEmpty()) {
                            found = new Header(wanted.space(), wanted.goal(), fields.whole("seed"));
                            space = new StoredSpace(fields.object("space"), fields.count("format") > 1);
                        }
                    } else {
                        take(number, fields, wanted.space());
                    }
                } catch (IOException e) {
                    // A machine that loses power may keep the end of the last line, and not its middle.
                    if (number > 0 && in.read() < 0) {
                        break;
                    }
                    throw damaged(number + 1, "it is not JSON");
                } catch (IllegalArgumentException e) {
                    throw damaged(Math.max(1, number), String.valueOf(e.getMessage()));
                }
                if (conflict.isPresent()) {
                    throw new IllegalArgumentException(
                            file.getParent() + " " + conflict.get() + "; choose another directory for this experiment");
                }
                length += line.length + 1;
            }
        }
        return found;
    }

    private void take(int line, Fields fields, Space wanted) {
        if (fields.has("space")) {
            space = new StoredSpace(fields.object("space"), true);
            widened = true;
        }
        recipe = fields.has("recipe") ? Recipe.read(fields.object("recipe")) : recipe;
        elapsedMs = fields.whole("elapsed_ms");
        steps.add(new Step(
                line,
                fields.objects("facts").stream()
                        .map(fact -> FactFormat.read(fact, wanted))
                        .toList()));
    }

    /** Returns null at the end, and so drops a last line that was torn. */
    private static byte @Nullable [] nextLine(InputStream in) throws IOException {
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        for (int next = in.read(); next >= 0; next = in.read()) {
            if (next == '\n') {
                return line.toByteArray();
            }
            line.write(next);
        }
        return null;
    }

    private IllegalArgumentException damaged(int line, String how) {
        return new IllegalArgumentException(file + " is damaged at line " + line + ": " + how
                + ". Mend that line, or cut the file off before it to resume from there");
    }

    public Header header() {
        return header;
    }

    /** Returns whether any run, this one included, has widened the space. */
    public boolean isWidened() {
        return widened;
    }

    /** Returns how long earlier runs took. */
    public long elapsedMs() {
        return elapsedMs;
    }

    /** Returns what the last run's trials did. Format 1 did not record it. */
    public Optional<Recipe> recipe() {
        return Optional.ofNullable(recipe);
    }

    /** Records what the trials do from now on. */
    void follow(Recipe next) throws IOException {
        if (!next.equals(recipe) || wider != null) {
            recipe = next;
            requireNonNull(out)
                    .write(JsonLine.write(new Fields()
                            .put("elapsed_ms", elapsedMs)
                            .put("facts", List.of())
                            .put("recipe", next.write())
                            .put("space", wider)
                            .map()));
            wider = null;
        }
    }

    /** Replays what earlier runs did into the state, and forgets it. */
    public void replayInto(ExperimentState state) {
        for (Step step : steps) {
            try {
                step.facts.forEach(state::replay);
            } catch (IllegalArgumentException e) {
                throw damaged(step.line, String.valueOf(e.getMessage()));
            }
        }
        steps.clear();
    }

    void beginWriting() throws IOException {
        out = new RandomAccessFile(file.toFile(), "rw");
        out.setLength(length);
        out.seek(length);
        if (length == 0) {
            out.write(JsonLine.write(header.write().map()));
        }
    }

    void append(List<Fact> facts, long elapsedMs) throws IOException {
        List<Map<String, Object>> written =
                facts.stream().map(fact -> FactFormat.write(fact).map()).toList();
        requireNonNull(out)
                .write(JsonLine.write(new Fields()
                        .put("elapsed_ms", elapsedMs)
                        .put("facts", written)
                        .map()));
    }

    /** Makes what has been appended survive the machine, and not only the process. */
    void force() throws IOException {
        requireNonNull(out).getFD().sync();
    }

    @Override
    public void close() throws IOException {
        try (RandomAccessFile closing = out) {
            if (closing != null) {
                force();
            }
        }
    }
}
