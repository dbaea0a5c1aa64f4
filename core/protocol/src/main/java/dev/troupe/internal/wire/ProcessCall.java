package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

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
     * @param pmiId what the program must say to be served on its PMI port; it names the launch too
     * @param pmixRank null unless it is offered PMIx
     * @param binding null if it may run on any core
     * @param watched whether the node notes which files and servers it uses, in a file beside its folder
     */
    record Start(
            List<String> argv,
            Map<String, String> env,
            String directory,
            boolean directoryRequired,
            boolean input,
            int pmiId,
            @Nullable Integer pmixRank,
            @Nullable Binding binding,
            boolean watched)
            implements ProcessCall {}

    /** The cores of a rank: so many that are free, or those that a rankfile names, as in {@code 0-1} or {@code 1:*}. */
    record Binding(int count, @Nullable String named) {}

    /** Is answered once the program has done something that no earlier answer has told. */
    record Read() implements ProcessCall {}

    /** Is answered once the program has taken the bytes. None closes its input. */
    record Write(byte[] bytes) implements ProcessCall {}

    /** Signals the program's process group. The name has no {@code SIG}. */
    record Signal(String name) implements ProcessCall {}

    /** Whole lines for the program's PMI connection. */
    record Pmi(String lines) implements ProcessCall {}
}
