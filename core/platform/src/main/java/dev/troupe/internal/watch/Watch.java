package dev.troupe.internal.watch;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Gives a {@link Trace} of all that one program uses. A filter picks the calls, which is quick but for good: a program that it would hinder is killed. */
public final class Watch extends Tracer {
    private static final int CONTINUE = 7;
    private static final int FILTER_EVENT = 7;

    private final TraceRecorder uses;

    /** What the program does within these folders is left out. */
    public Watch(List<Path> own) throws IOException {
        this(new TraceRecorder(realPathsOf(own)));
    }

    private Watch(TraceRecorder uses) {
        super(uses);
        this.uses = uses;
    }

    private static List<Path> realPathsOf(List<Path> folders) throws IOException {
        List<Path> real = new ArrayList<>();
        for (Path folder : folders) {
            real.add(folder.toFile().getCanonicalFile().toPath());
        }
        return real;
    }

    /** Notes a port of Troupe's own, which is no source of data. */
    public void allow(int port) {
        uses.serves(Trace.port(port));
    }

    public Trace trace() {
        return uses.trace();
    }

    @Override
    boolean prepare() {
        return CallFilter.install();
    }

    @Override
    void stopped(StoppedThread thread, int event, int signal) {
        if (event == FILTER_EVENT || event == EXEC_EVENT) {
            var _ = record(thread, event == EXEC_EVENT);
            if (uses.isKilled()) {
                killAllWith(thread.id());
            }
        }
        resume(CONTINUE, thread.id(), event, signal);
    }
}
