package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.internal.wire.Thrown;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Writes an exception as a chain of links, the root cause first. Each link has its classes, summary and stack as text,
 * the chains that it suppressed, and, if it can travel, its own state apart from all those.
 */
@SuppressWarnings("ReferenceEquality") // Exceptions are told apart by identity, whatever their equals says.
final class ThrownWriter {
    private static final int MAX_BYTES = 56 * 1024;
    private static final int MAX_TRACE_CHARS = 4096;
    private static final int TRACED_LINKS = 6;
    private static final int MAX_WALK = 100_000;
    private static final int MAX_TYPES = 16;
    private static final int MAX_NAME_CHARS = 200;
    private static final int MAX_SUMMARY_CHARS = 2048;

    /** Takes the place of a link's cause inside its state. */
    enum Placeholder {
        CAUSE
    }

    private final ValueCodec codec;
    private final Output output = new Output(4096, -1);
    private final Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    private final int maxChars;
    private final int maxFrames;
    private final int maxStateBytes;
    private int linksLeft;

    /** Each step of {@code shrink} halves what is kept. */
    private ThrownWriter(ValueCodec codec, int shrink) {
        this.codec = codec;
        maxChars = Math.max(64, 16_384 >> shrink);
        maxFrames = Math.max(2, 512 >> shrink);
        maxStateBytes = 1024 + (49_152 >> shrink);
        linksLeft = Math.max(4, 32 >> Math.max(0, shrink - 4));
    }

    static Thrown capture(Throwable thrown, ValueCodec codec) {
        List<String> types = typesOf(thrown);
        String summary = summaryOf(thrown, MAX_SUMMARY_CHARS);
        try {
            for (int shrink = 0; shrink < 10; shrink++) {
                ThrownWriter writer = new ThrownWriter(codec, shrink);
                writer.writeChain(thrown);
                if (writer.output.position() <= MAX_BYTES) {
                    return new Thrown(types, summary, writer.output.toBytes(), traceOf(thrown));
                }
            }
            return new Thrown(types, summary, new byte[0]);
        } catch (RuntimeException | Error e) {
            return new Thrown(types, summary, new byte[0]); // The heap may be full; the summary still says why.
        }
    }

    private static String traceOf(Throwable thrown) {
        List<String> links = new ArrayList<>();
        for (Throwable link = thrown; link != null && links.size() < TRACED_LINKS; link = causeOf(link)) {
            StringBuilder text = new StringBuilder(summaryOf(link, 400));
            StackTraceElement[] stack = attempt(link::getStackTrace, new StackTraceElement[0]);
            for (int i = 0; i < stack.length && text.length() < MAX_TRACE_CHARS; i++) {
                text.append("\n\tat ").append(stack[i]);
            }
            links.add(text.toString());
        }
        int share = MAX_TRACE_CHARS / links.size();
        links.replaceAll(text -> text.length() <= share
                ? text
                : text.substring(0, Math.max(share / 2, text.lastIndexOf('\n', share))) + "\n\t...");
        return String.join("\nCaused by: ", links);
    }

    private void writeChain(Throwable head) {
        List<Throwable> chain = new ArrayList<>();
        for (Throwable link = head; link != null && chain.size() < MAX_WALK && seen.add(link); link = causeOf(link)) {
            chain.add(link);
        }
        int keep = Math.max(3, linksLeft);
        if (chain.size() > keep) {
            List<Throwable> middle = chain.subList(keep / 2, chain.size() - (keep - 1) / 2);
            Throwable gap = new RemoteException(List.of(), "... " + middle.size() + " more causes", null);
            gap.setStackTrace(new StackTraceElement[0]);
            middle.clear();
            chain.add(keep / 2, gap);
        }
        linksLeft -= chain.size();
        output.writeVarInt(chain.size(), true);
        chain.reversed().forEach(this::writeLink);
    }

    private void writeLink(Throwable link) {
        List<String> types = typesOf(link);
        output.writeVarInt(types.size(), true);
        types.forEach(output::writeString);
        output.writeString(summaryOf(link, maxChars));
        byte[] state = stateOf(link);
        output.writeVarInt(state.length, true);
        output.writeBytes(state);
        writeStack(link);
        for (Throwable suppressed : link.getSuppressed()) {
            if (linksLeft > 0 && !seen.contains(suppressed)) {
                output.writeBoolean(true);
                writeChain(suppressed);
            }
        }
        output.writeBoolean(false);
    }

    private void writeStack(Throwable link) {
        StackTraceElement[] stack = attempt(link::getStackTrace, new StackTraceElement[0]);
        int count = Math.min(stack.length, maxFrames);
        output.writeVarInt(count, true);
        for (int i = 0; i < count; i++) {
            output.writeString(stack[i].getModuleName());
            output.writeString(stack[i].getClassName());
            output.writeString(stack[i].getMethodName());
            output.writeString(stack[i].getFileName());
            output.writeVarInt(stack[i].getLineNumber(), false);
        }
    }

    /** Returns no bytes for a link that needs a stand-in. */
    private byte[] stateOf(Throwable link) {
        if (link instanceof RemoteException) {
            return new byte[0];
        }
        // The JVM works out such a message on demand, from what does not travel.
        Throwable source =
                link.getClass() == NullPointerException.class ? new NullPointerException(link.getMessage()) : link;
        Throwable cause = causeOf(link);
        Throwable[] suppressed = link.getSuppressed();
        UnaryOperator<@Nullable Object> filter = value -> detach(value, source, cause, suppressed);
        byte[] whole = stateOf(source, filter, false);
        return whole.length > 0 ? whole : stateOf(source, filter, true);
    }

    private byte[] stateOf(Throwable link, UnaryOperator<@Nullable Object> filter, boolean lean) {
        return attempt(
                () -> {
                    Encoded state = codec.encodeLink(link, filter, lean);
                    return state.size() <= maxStateBytes ? state.toBytes() : null;
                },
                new byte[0]);
    }

    private @Nullable Object detach(
            @Nullable Object value, Throwable link, @Nullable Throwable cause, Throwable[] suppressed) {
        return switch (value) {
            case null -> null;
            case Throwable other when other == cause && other != link -> Placeholder.CAUSE;
            case StackTraceElement[] _ -> new StackTraceElement[0];
            case String text -> cut(text, maxChars);
            case ArrayList<?> list
            when suppressed.length > 0 && !list.isEmpty() && list.getFirst() == suppressed[0] -> new ArrayList<>();
            default -> value;
        };
    }

    private static List<String> typesOf(Throwable thrown) {
        if (thrown instanceof RemoteException standIn) {
            return standIn.types();
        }
        List<String> types = new ArrayList<>();
        for (Class<?> type = thrown.getClass(); type != null && type != Object.class; type = type.getSuperclass()) {
            types.add(cut(type.getName(), MAX_NAME_CHARS));
        }
        while (types.size() > MAX_TYPES) {
            types.remove(MAX_TYPES / 2);
        }
        return List.copyOf(types);
    }

    private static String summaryOf(Throwable thrown, int maxChars) {
        return cut(attempt(thrown::toString, thrown.getClass().getName()), maxChars);
    }

    private static @Nullable Throwable causeOf(Throwable link) {
        Throwable cause = attempt(link::getCause, link);
        return cause == link ? null : cause;
    }

    private static String cut(String text, int maxChars) {
        return text.length() <= maxChars
                ? text
                : text.substring(0, maxChars) + "... (" + (text.length() - maxChars) + " more characters)";
    }

    /** Runs code that a user may have overridden to do anything. */
    private static <T> T attempt(Supplier<@Nullable T> supplier, T otherwise) {
        try {
            T value = supplier.get();
            return value != null ? value : otherwise;
        } catch (Throwable e) {
            return otherwise;
        }
    }
}
