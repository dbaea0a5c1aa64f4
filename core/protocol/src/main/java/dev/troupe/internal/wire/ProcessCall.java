package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;

/**
 * A call to a Process actor. To its job that is an actor like any other, but its node runs it, so its functions are
 * these records and not users' bytes. Each is answered with one {@link ProcessReply}.
 */
@SuppressWarnings("ArrayRecordComponent") // Chunks are passed on, never changed or compared.
public sealed interface ProcessCall extends Message {
    record Locate() implements ProcessCall {}

    /**
     * Starts the program.
     *
     * @param directory where it runs; if that is missing and not required, the home folder of the node's user
     * @param input whether its standard input will be written, or is empty
     * @param pmiId what the program must say to be served on its PMI port
     */
    record Start(
            List<String> argv,
            Map<String, String> env,
            String directory,
            boolean directoryRequired,
            boolean input,
            int pmiId)
            implements ProcessCall {}

    /** Is answered once the program has done something that no earlier answer has told. */
    record Read() implements ProcessCall {}

    /** Is answered once the program has taken the bytes. None closes its input. */
    record Write(byte[] bytes) implements ProcessCall {}

    /** Signals the program's process group. The name has no {@code SIG}. */
    record Signal(String name) implements ProcessCall {}

    /** Whole lines for the program's PMI connection. */
    record Pmi(String lines) implements ProcessCall {}
}
