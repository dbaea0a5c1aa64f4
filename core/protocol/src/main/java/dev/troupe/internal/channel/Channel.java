package dev.troupe.internal.channel;

import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.FrameFragment;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.Wire;
import java.io.ByteArrayOutputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One end of a numbered, acknowledged stream of batches. Each message arrives once, in order, while both ends live. */
final class Channel {
    static final int FRAME_BYTES = 256 * 1024;
    static final int WINDOW_BYTES = 4 * 1024 * 1024;
    static final int WINDOW_FRAMES = 1024;
    private static final long FIRST_RESEND_MS = 200;
    private static final long LAST_RESEND_MS = 1600;

    record Batch(long number, List<Message> messages, int weight) {}

    private final Deque<Message> unsent = new ArrayDeque<>();
    private final Deque<Batch> unacknowledged = new ArrayDeque<>();
    private long bytesInFlight;
    private long lastSent;
    private long resendAtMs;
    private long resendAfterMs = FIRST_RESEND_MS;

    private final Map<Long, List<Message>> early = new HashMap<>();
    private @Nullable ByteArrayOutputStream pieces;
    private long lastReceived;
    private long bytesOwed;
    private int framesOwed;

    void add(Message message) {
        if (message.weight() <= FRAME_BYTES) {
            unsent.add(message);
            return;
        }
        byte[] bytes = Wire.encode(List.of(message));
        for (int from = 0; from < bytes.length; ) {
            int to = from + Math.min(FRAME_BYTES, bytes.length - from);
            unsent.add(new FrameFragment(Arrays.copyOfRange(bytes, from, to), to == bytes.length));
            from = to;
        }
    }

    /** Takes the next batch to send for the first time, or null if there is none or the window is full. */
    @Nullable
    Batch next(long nowMs) {
        if (unsent.isEmpty() || bytesInFlight >= WINDOW_BYTES || unacknowledged.size() >= WINDOW_FRAMES) {
            return null;
        }
        List<Message> messages = new ArrayList<>(Math.min(unsent.size(), 64));
        int weight = 0;
        while (weight < FRAME_BYTES && !unsent.isEmpty()) {
            Message message = unsent.remove();
            messages.add(message);
            weight += message.weight();
        }
        if (unacknowledged.isEmpty()) {
            resendAtMs = nowMs + resendAfterMs;
        }
        Batch batch = new Batch(++lastSent, messages, weight);
        unacknowledged.add(batch);
        bytesInFlight += weight;
        return batch;
    }

    /** Returns the oldest batches if they have gone unacknowledged for too long. */
    List<Batch> overdue(long nowMs) {
        if (unacknowledged.isEmpty() || nowMs < resendAtMs) {
            return List.of();
        }
        resendAfterMs = Math.min(2 * resendAfterMs, LAST_RESEND_MS);
        resendAtMs = nowMs + resendAfterMs;
        List<Batch> again = new ArrayList<>();
        long weight = 0;
        for (Batch batch : unacknowledged) {
            again.add(batch);
            weight += batch.weight();
            if (weight >= WINDOW_BYTES / 4) {
                break;
            }
        }
        return again;
    }

    /** The path has changed, so what is in flight is probably lost, and the peer must hear of the new one. */
    void rerouted() {
        resendAtMs = Long.MIN_VALUE;
        resendAfterMs = FIRST_RESEND_MS;
        framesOwed++;
    }

    /** Returns the messages that this frame makes deliverable. */
    List<Message> receive(Frame frame, long nowMs) {
        while (!unacknowledged.isEmpty() && unacknowledged.element().number() <= frame.acknowledged()) {
            bytesInFlight -= unacknowledged.remove().weight();
            resendAfterMs = FIRST_RESEND_MS;
            resendAtMs = nowMs + resendAfterMs;
        }
        if (frame.number() == 0) {
            return frame.messages();
        }
        // A repeat is acknowledged too, as it means that our last acknowledgement was lost.
        framesOwed++;
        bytesOwed += frame.weight();
        if (frame.number() != lastReceived + 1) {
            if (frame.number() > lastReceived && frame.number() <= lastReceived + WINDOW_FRAMES) {
                early.put(frame.number(), frame.messages());
            }
            return List.of();
        }
        List<Message> delivered = new ArrayList<>(frame.messages().size());
        for (List<Message> next = frame.messages();
                next != null;
                next = early.isEmpty() ? null : early.remove(lastReceived + 1)) {
            lastReceived++;
            for (Message message : next) {
                if (message instanceof FrameFragment fragment) {
                    assemble(fragment, delivered);
                } else {
                    delivered.add(message);
                }
            }
        }
        return delivered;
    }

    private void assemble(FrameFragment fragment, List<Message> delivered) {
        if (pieces == null) {
            pieces = new ByteArrayOutputStream();
        }
        pieces.writeBytes(fragment.bytes());
        if (fragment.last()) {
            delivered.addAll(Wire.decode(pieces.toByteArray(), 0, pieces.size()));
            pieces = null;
        }
    }

    /** Returns the acknowledgement for a frame that is about to be sent. */
    long acknowledge() {
        framesOwed = 0;
        bytesOwed = 0;
        return lastReceived;
    }

    boolean owesAcknowledgement() {
        return framesOwed > 0;
    }

    /** Returns whether the peer's window could fill before the next tick acknowledges. */
    boolean mustAcknowledge() {
        return framesOwed >= WINDOW_FRAMES / 4 || bytesOwed >= WINDOW_BYTES / 4;
    }

    boolean isBackedUp() {
        return unsent.size() > WINDOW_FRAMES;
    }

    boolean isDelivered() {
        return unsent.isEmpty() && unacknowledged.isEmpty();
    }

    boolean settled() {
        return isDelivered() && framesOwed == 0;
    }
}
