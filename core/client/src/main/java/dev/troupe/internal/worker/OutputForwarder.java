package dev.troupe.internal.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.session.PrintedLines;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.session.WorkContext;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sends what users' code prints to its driver, in whole lines, marked with the task that printed it. */
final class OutputForwarder extends OutputStream {

    private final boolean error;
    private final Supplier<@Nullable Session> owner;

    /** The process's own stream, which the node reads. It takes what shutdown hooks print. */
    private final PrintStream original;

    /** For threads that belong to no task. */
    private final PrintedLines stray = new PrintedLines();

    private OutputForwarder(boolean error, Supplier<@Nullable Session> owner) {
        this.error = error;
        this.owner = owner;
        original = error ? System.err : System.out;
    }

    static void capture(Supplier<@Nullable Session> owner) {
        System.setOut(new OutputForwarder(false, owner).shared());
        System.setErr(new OutputForwarder(true, owner).shared());
    }

    /** Returns a stream that stays open, so that a task that closes it does not silence the others in its JVM. */
    private PrintStream shared() {
        return new PrintStream(this, true, UTF_8) {
            @Override
            public void close() {
                flush();
            }
        };
    }

    @Override
    public void write(int b) {
        write(new byte[] {(byte) b}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        WorkContext work = WorkContext.current();
        Session session = work == null || work.session().hasEnded() ? owner.get() : work.session();
        if (session == null || session.hasEnded()) {
            original.write(bytes, offset, length);
            original.flush();
        } else {
            (work == null ? stray : work.printed()).write(session, work, error, bytes, offset, length);
        }
    }
}
