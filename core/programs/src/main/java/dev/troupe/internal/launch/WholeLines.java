package dev.troupe.internal.launch;

import java.io.ByteArrayOutputStream;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** Passes on each rank's output in whole lines, so that those of different ranks do not mix. */
public final class WholeLines {
    /** A longer line is passed on in pieces. */
    private static final int LONGEST = 1 << 20;

    public interface Sink {
        void accept(int rank, boolean error, byte[] lines);
    }

    private record Source(int rank, boolean error) {}

    private final Sink sink;
    private final boolean separates;
    private final Map<Source, ByteArrayOutputStream> unfinished = new LinkedHashMap<>();

    /** Takes whether it must separate last lines, or the sink ends each line itself. */
    public WholeLines(boolean separates, Sink sink) {
        this.separates = separates;
        this.sink = sink;
    }

    public void output(int rank, boolean error, byte[] bytes) {
        Source source = new Source(rank, error);
        ByteArrayOutputStream line = unfinished.computeIfAbsent(source, _ -> new ByteArrayOutputStream());
        int whole = bytes.length;
        while (whole > 0 && bytes[whole - 1] != '\n') {
            whole--;
        }
        if (whole > 0) {
            line.write(bytes, 0, whole);
            pass(source, line);
        }
        line.write(bytes, whole, bytes.length - whole);
        if (line.size() >= LONGEST) {
            pass(source, line);
        }
    }

    /** Passes on the last lines, which have no newline, with one between any two. */
    public void finish() {
        Set<Boolean> streamsUsed = new HashSet<>();
        unfinished.forEach((source, line) -> {
            if (line.size() > 0 && !streamsUsed.add(source.error) && separates) {
                sink.accept(source.rank, source.error, new byte[] {'\n'});
            }
            pass(source, line);
        });
    }

    private void pass(Source source, ByteArrayOutputStream line) {
        if (line.size() > 0) {
            byte[] bytes = line.toByteArray();
            line.reset();
            sink.accept(source.rank, source.error, bytes);
        }
    }
}
