package dev.troupe.internal.wire;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A batch for one worker. The tasks of a loop differ only in their ids and in the captures at their function's end, so a
 * task that is so like the one before it is written as those. That leaves a tenth of the bytes to encrypt and copy.
 */
final class OrdersFormat implements WireFormat {
    /** Bounds what a few bytes can make a reader allocate. */
    private static final int MOST_SHARED = 1024;

    private final WireFormat order = WireFormats.of(ToProcess.class);

    @Override
    public void write(Output out, @Nullable Object value) {
        List<?> orders = (List<?>) requireNonNull(value);
        out.writeVarInt(orders.size(), true);
        Object last = null;
        for (Object next : orders) {
            int shared =
                    last instanceof ToProcess.Run before && next instanceof ToProcess.Run run ? shared(before, run) : 0;
            out.writeVarInt(shared, true);
            if (shared > 0 && next instanceof ToProcess.Run run) {
                byte[] function = requireNonNull(run.function()).bytes();
                WireFormats.writeRef(out, run.id());
                out.writeVarInt(function.length - shared, true);
                out.writeBytes(function, shared, function.length - shared);
            } else {
                order.write(out, next);
            }
            last = next;
        }
    }

    /** Returns how many bytes their functions begin with alike, or 0 if they differ in more than those and their ids. */
    private static int shared(ToProcess.Run before, ToProcess.Run run) {
        Payload.Inline earlier = before.function();
        Payload.Inline function = run.function();
        if (earlier == null
                || function == null
                || !function.refs().isEmpty()
                || !run.arguments().isEmpty()
                || !run.lease().equals(before.lease())
                || run.form() != before.form()
                || run.results() != before.results()
                || run.attempt() != before.attempt()
                || run.timed() != before.timed()
                || run.cached() != before.cached()
                || run.recording() != before.recording()
                || !Objects.equals(run.inheritedOptions(), before.inheritedOptions())
                || !run.context().equals(before.context())) {
            return 0;
        }
        int mismatch = Arrays.mismatch(earlier.bytes(), function.bytes());
        return Math.min(mismatch < 0 ? function.bytes().length : mismatch, MOST_SHARED);
    }

    @Override
    public Object read(Input in) {
        int count = WireFormats.readLength(in);
        List<Object> orders = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            int shared = in.readVarInt(true);
            orders.add(
                    shared == 0
                            ? requireNonNull(order.read(in))
                            : readLike((ToProcess.Run) orders.getLast(), shared, in));
        }
        return Collections.unmodifiableList(orders);
    }

    private static ToProcess.Run readLike(ToProcess.Run before, int shared, Input in) {
        byte[] earlier = requireNonNull(before.function()).bytes();
        Objects.checkFromToIndex(0, shared, Math.min(earlier.length, MOST_SHARED));
        RefId id = WireFormats.readRef(in);
        int rest = WireFormats.readLength(in);
        byte[] function = Arrays.copyOf(earlier, shared + rest);
        in.readBytes(function, shared, rest);
        return new ToProcess.Run(
                before.lease(),
                id,
                new Payload.Inline(function, List.of()),
                List.of(),
                before.form(),
                before.results(),
                before.attempt(),
                before.timed(),
                before.cached(),
                before.recording(),
                before.inheritedOptions(),
                before.context());
    }
}
