package dev.troupe.internal.entity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.entity.core.ShardRecord;
import dev.troupe.internal.storage.DamagedException;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Thrown;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of a batch in a shard's log, as {@link DataOutput} writes them: the format's version, the shard's age, and records. A
 * record is a letter and then the components of its {@link ShardRecord} in order. Bytes have their count before them, or -1 for null.
 */
final class BatchFormat {
    static final int VERSION = 1;

    /** Takes a record, with where it starts in its batch and how long it is. */
    interface Visitor {
        void record(ShardRecord record, int offset, int length);
    }

    private BatchFormat() {}

    static byte[] write(long ageMs, Iterable<ShardRecord> records, Visitor visitor) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
        DataOutputStream out = new DataOutputStream(bytes);
        out.writeInt(VERSION);
        out.writeLong(ageMs);
        for (ShardRecord record : records) {
            int offset = out.size();
            write(record, out);
            visitor.record(record, offset, out.size() - offset);
        }
        return bytes.toByteArray();
    }

    private static void write(ShardRecord record, DataOutputStream out) throws IOException {
        switch (record) {
            case ShardRecord.State state -> {
                out.writeByte('S');
                out.writeUTF(state.key());
                writeBytes(state.json(), out);
            }
            case ShardRecord.Remembered request -> {
                out.writeByte('R');
                out.writeUTF(request.key());
                out.writeUTF(request.request());
                out.writeLong(request.untilMs());
                writeOutcome(request.outcome(), out);
            }
            case ShardRecord.Answered answer -> {
                out.writeByte('A');
                out.writeLong(answer.job());
                out.writeLong(answer.number());
                writeOutcome(answer.outcome(), out);
            }
            case ShardRecord.Floor floor -> {
                out.writeByte('L');
                out.writeLong(floor.job());
                out.writeLong(floor.number());
                out.writeLong(floor.atMs());
            }
            case ShardRecord.Unfinished left -> {
                out.writeByte('U');
                out.writeLong(left.order());
                EntityCall call = left.call();
                for (String text : List.of(
                        left.key(),
                        call.kind(),
                        call.key(),
                        call.mode().name(),
                        requireNonNullElse(call.request(), ""))) {
                    out.writeUTF(text);
                }
                writeBytes(call.function(), out);
                out.writeUTF(left.code());
                ShardRecord.Begun begun = left.begun();
                out.writeBoolean(begun != null);
                if (begun != null) {
                    out.writeUTF(begun.id());
                    out.writeLong(begun.job());
                    out.writeLong(begun.number());
                    out.writeInt(begun.runs());
                }
            }
            case ShardRecord.Finished(long order) -> {
                out.writeByte('F');
                out.writeLong(order);
            }
        }
    }

    private static void writeBytes(byte @Nullable [] bytes, DataOutput out) throws IOException {
        out.writeInt(bytes == null ? -1 : bytes.length);
        if (bytes != null) {
            out.write(bytes);
        }
    }

    /** A value is its bytes. A failure has none, and then its kind, its message, and what was thrown if anything was. */
    private static void writeOutcome(Outcome outcome, DataOutput out) throws IOException {
        if (!(outcome instanceof Failure failure)) {
            writeBytes(((Payload.Inline) outcome).bytes(), out);
            return;
        }
        writeBytes(null, out);
        out.writeUTF(failure.kind().name());
        writeBytes(failure.message().getBytes(UTF_8), out);
        Thrown cause = failure.cause();
        writeBytes(cause == null ? null : cause.encoded(), out);
        if (cause != null) {
            for (String text : List.of(String.join(" ", cause.types()), cause.summary(), cause.trace())) {
                writeBytes(text.getBytes(UTF_8), out);
            }
        }
    }

    /** Returns the shard's age when the batch was written. */
    static long read(byte[] batch, Visitor visitor) throws IOException {
        DataInputStream in = new DataInputStream(new ByteArrayInputStream(batch));
        int version = in.readInt();
        if (version != VERSION) {
            throw new DamagedException("the entities have format " + version + ", from a newer release of Troupe");
        }
        long ageMs = in.readLong();
        for (int left = in.available(); left > 0; left = in.available()) {
            visitor.record(read(in), batch.length - left, left - in.available());
        }
        return ageMs;
    }

    static ShardRecord readAt(byte[] batch, int offset) throws IOException {
        return read(new DataInputStream(new ByteArrayInputStream(batch, offset, batch.length - offset)));
    }

    private static ShardRecord read(DataInputStream in) throws IOException {
        return switch (in.readByte()) {
            case 'S' -> new ShardRecord.State(in.readUTF(), readBytes(in));
            case 'R' -> new ShardRecord.Remembered(in.readUTF(), in.readUTF(), in.readLong(), readOutcome(in));
            case 'A' -> new ShardRecord.Answered(in.readLong(), in.readLong(), readOutcome(in));
            case 'L' -> new ShardRecord.Floor(in.readLong(), in.readLong(), in.readLong());
            case 'U' ->
                new ShardRecord.Unfinished(
                        in.readLong(),
                        in.readUTF(),
                        new EntityCall(
                                in.readUTF(),
                                in.readUTF(),
                                EntityCall.Mode.valueOf(in.readUTF()),
                                nullIfEmpty(in.readUTF()),
                                requireNonNull(readBytes(in))),
                        in.readUTF(),
                        in.readBoolean()
                                ? new ShardRecord.Begun(in.readUTF(), in.readLong(), in.readLong(), in.readInt())
                                : null);
            case 'F' -> new ShardRecord.Finished(in.readLong());
            default -> throw new DamagedException("a batch of the entities has a record of an unknown kind");
        };
    }

    private static @Nullable String nullIfEmpty(String text) {
        return text.isEmpty() ? null : text;
    }

    private static byte @Nullable [] readBytes(DataInputStream in) throws IOException {
        int count = in.readInt();
        return count < 0 ? null : in.readNBytes(count);
    }

    private static String readText(DataInputStream in) throws IOException {
        return new String(requireNonNull(readBytes(in)), UTF_8);
    }

    private static Outcome readOutcome(DataInputStream in) throws IOException {
        byte[] value = readBytes(in);
        if (value != null) {
            return new Payload.Inline(value, List.of());
        }
        Failure.Kind kind = Failure.Kind.valueOf(in.readUTF());
        String message = readText(in);
        byte[] thrown = readBytes(in);
        return new Failure(
                kind,
                message,
                thrown == null
                        ? null
                        : new Thrown(List.of(readText(in).split(" ")), readText(in), thrown, readText(in)));
    }
}
