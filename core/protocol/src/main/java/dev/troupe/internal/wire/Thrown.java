package dev.troupe.internal.wire;

import java.util.List;

/**
 * An exception on its way to another process, which may lack its class.
 *
 * @param types its class's name, and then those of its superclasses
 * @param summary its class and message, as {@link Throwable#toString()} gives them
 * @param trace the top of its stack and of its causes' stacks, for those who must not decode it
 * @param encoded what the value codec needs to make it, or a stand-in for it, again
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed or compared; a wrapper would cost a copy.
public record Thrown(List<String> types, String summary, byte[] encoded, String trace) {
    public Thrown(List<String> types, String summary, byte[] encoded) {
        this(types, summary, encoded, summary);
    }
}
