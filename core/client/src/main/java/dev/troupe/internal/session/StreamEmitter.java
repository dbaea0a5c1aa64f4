package dev.troupe.internal.session;

import dev.troupe.CancelledException;
import dev.troupe.Emitter;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.StreamItem;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** One attempt's end of a stream. It leaves out the values that an earlier attempt has emitted, once their digest is the same. */
public final class StreamEmitter implements Emitter<@Nullable Object> {
    private static final int PIECE_BYTES = 1 << 20;

    private final Session session;
    private final RefId task;
    private final JobReply.Resume resume;
    private final ReentrantLock lock = new ReentrantLock();
    private CompletableFuture<JobReply> room = CompletableFuture.completedFuture(new JobReply.Done());
    private long sinceRoom;
    private long count;
    private long digest;

    /** Why nothing more may be emitted; null while it may. */
    private @Nullable Supplier<RuntimeException> refusal;

    public StreamEmitter(Session session, RefId task) {
        this.session = session;
        this.task = task;
        if (!(session.ask(new JobRequest.OpenStream(task)) instanceof JobReply.Resume from)) {
            throw closed();
        }
        resume = from;
    }

    private static CancelledException closed() {
        return new CancelledException("the stream was closed");
    }

    @Override
    public void emit(@Nullable Object value) {
        lock.lock();
        try {
            if (refusal != null) {
                throw refusal.get();
            } else if (Thread.currentThread().isInterrupted()) {
                throw closed();
            }
            Encoded encoded = session.values().codec().encode(value);
            long next = digest * 0x9E3779B97F4A7C15L + checksumOf(value, encoded) + 1;
            if (count >= resume.skip()) {
                send(session.values().pack(encoded, Payload.INLINE_BYTES), next);
            } else if (count + 1 == resume.skip() && next != resume.digest()) {
                refusal = () -> differs("has emitted others");
                throw refusal.get();
            }
            digest = next;
            count++;
            awaitRoom();
        } finally {
            lock.unlock();
        }
    }

    private IllegalStateException differs(String how) {
        return new IllegalStateException(
                "the stream's reader has had " + resume.skip() + " values from an earlier attempt, and this one " + how
                        + "; a producer that is tried again must emit the same values, and a ref that it makes is never the same");
    }

    /** Objects count by their fingerprint, as equal ones may be encoded differently in another JVM. */
    private long checksumOf(@Nullable Object value, Encoded encoded) {
        ValueCodec codec = session.values().codec();
        List<MemorySegment> parts = encoded.parts();
        boolean plain = !ValueCodec.holdsObjects(parts.getFirst()) || codec.isRawData(parts.getFirst());
        CRC32C crc = new CRC32C();
        for (MemorySegment part : plain
                ? parts
                : codec.fingerprintOf(value, new HandlePrints()).bytes().parts()) {
            for (long at = 0; at < part.byteSize(); at += PIECE_BYTES) {
                crc.update(part.asSlice(at, Math.min(PIECE_BYTES, part.byteSize() - at))
                        .toArray(ValueLayout.JAVA_BYTE));
            }
        }
        // Nothing shows that another attempt's ref stands for the same value.
        encoded.handles().stream()
                .flatMap(HandleTokens::anchorsOf)
                .forEach(ref -> crc.update(ref.id().getBytes(StandardCharsets.UTF_8)));
        return crc.getValue();
    }

    private void send(PackedValue packed, long next) {
        sinceRoom += session.starting(() -> {
            Payload payload = packed.payload();
            session.send(new FromProcess.Emitted(
                    task, resume.epoch(), payload, next, payload.refs().isEmpty() && !packed.hasHandlesBeyondRefs()));
            return StreamItem.shareOf(payload);
        });
    }

    private void awaitRoom() {
        if (sinceRoom < StreamItem.HALF_WINDOW) {
            return;
        }
        CompletableFuture<JobReply> previous = room;
        room = session.compute(() -> session.pose(new JobRequest.StreamRoom(task, resume.epoch())));
        sinceRoom = 0;
        if ((previous.isDone() ? previous.join() : Deadline.NEVER.lending(_ -> session.answerTo(previous)))
                instanceof JobReply.Halt) {
            refusal = StreamEmitter::closed;
            throw refusal.get();
        }
    }

    /** The producer has returned. This throws what it may have caught, and if it has emitted too little. */
    public void finish() {
        lock.lock();
        try {
            Supplier<RuntimeException> earlier = refusal;
            refusal = () -> new IllegalStateException("the stream has ended, as its producer has returned");
            if (earlier != null) {
                throw earlier.get();
            } else if (count < resume.skip()) {
                throw differs("has ended after " + count);
            }
        } finally {
            lock.unlock();
        }
    }
}
