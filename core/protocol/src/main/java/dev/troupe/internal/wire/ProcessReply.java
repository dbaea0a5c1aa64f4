package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

@SuppressWarnings("ArrayRecordComponent") // Chunks are passed on, never changed or compared.
public sealed interface ProcessReply extends Message {
    record Done() implements ProcessReply {}

    /** The actor's node, and a folder there that may be made, and is removed when the actor ends. */
    record Located(String node, String folder) implements ProcessReply {}

    /** Input was written, unless the program takes no more. */
    record Taken(boolean open) implements ProcessReply {}

    /**
     * What the program has written since the last read.
     *
     * @param exit null while it runs
     * @param over whether it has exited and all its output has been told
     */
    record Progress(
            byte[] out, byte[] err, byte[] pmi, @Nullable Exit exit, boolean over) implements ProcessReply {}

    /** A program's code, which is 128 plus the signal if one ended it, and why it never started if that is so. */
    record Exit(int code, @Nullable String refusal) {
        private static final int SIGNALLED = 128;
        private static final int LAST_SIGNAL = 64;

        public String predicate() {
            if (refusal != null) {
                return "could not start: " + refusal;
            }
            return code > SIGNALLED && code <= SIGNALLED + LAST_SIGNAL
                    ? "exited with code " + code + " (signal " + (code - SIGNALLED) + ")"
                    : "exited with code " + code;
        }
    }
}
