package dev.troupe.internal.tune.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.tune.Params;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.zip.CRC32C;

/** A trial's reports as TensorBoard reads them: records with checksums, each of which is one of its Event messages. */
final class EventFile {
    static final String NAME = "events.out.tfevents.0.troupe";

    private static final int CRC_MASK = 0xa282ead8;

    private EventFile() {}

    /** Returns the whole file. That of a trial with more reports begins with it, so a TensorBoard that is open reads on. */
    static byte[] of(List<Overview.Report> reports) {
        Overview.Report first = reports.getFirst();
        ByteArrayOutputStream file = new ByteArrayOutputStream();
        file.writeBytes(framed(new Proto().real(1, first.atMs() / 1000.0).text(3, "brain.Event:2")));
        file.writeBytes(framed(new Proto()
                .real(1, first.atMs() / 1000.0)
                .message(5, new Proto().message(1, parameters(first.params())))));
        reports.forEach(report -> file.writeBytes(recordOf(report)));
        return file.toByteArray();
    }

    static byte[] recordOf(Overview.Report report) {
        Proto summary = new Proto();
        report.metrics()
                .forEach((name, value) ->
                        summary.message(1, new Proto().text(1, name).single(2, value.floatValue())));
        return framed(new Proto()
                .real(1, report.atMs() / 1000.0)
                .whole(2, report.iteration())
                .message(5, summary));
    }

    /** Returns the summary value by which the HParams tab knows a session. */
    private static Proto parameters(Params params) {
        Proto session = new Proto();
        params.asMap()
                .forEach((name, value) -> session.message(
                        1,
                        new Proto()
                                .text(1, name)
                                .message(
                                        2,
                                        value instanceof Number number
                                                ? new Proto().real(2, number.doubleValue())
                                                : new Proto().text(3, FileFormats.text(value)))));
        Proto plugin = new Proto().text(1, "hparams").message(2, new Proto().message(3, session));
        Proto emptyFloats = new Proto().whole(1, 1).message(2, new Proto().message(2, new Proto()));
        return new Proto()
                .text(1, "_hparams_/session_start_info")
                .message(8, emptyFloats)
                .message(9, new Proto().message(1, plugin));
    }

    private static byte[] framed(Proto event) {
        byte[] content = event.bytes.toByteArray();
        byte[] length = buffer(Long.BYTES).putLong(content.length).array();
        return buffer(content.length + 16)
                .put(length)
                .putInt(checksum(length))
                .put(content)
                .putInt(checksum(content))
                .array();
    }

    private static int checksum(byte[] bytes) {
        CRC32C crc = new CRC32C();
        crc.update(bytes);
        return Integer.rotateRight((int) crc.getValue(), 15) + CRC_MASK;
    }

    private static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Writes the four kinds of Protocol Buffers field that events need, each by its number. */
    private static final class Proto {
        private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();

        Proto whole(int field, int value) {
            return varint(field << 3).varint(value);
        }

        Proto real(int field, double value) {
            return varint((field << 3) | 1)
                    .raw(buffer(Double.BYTES).putDouble(value).array());
        }

        Proto single(int field, float value) {
            return varint((field << 3) | 5)
                    .raw(buffer(Float.BYTES).putFloat(value).array());
        }

        Proto text(int field, String value) {
            return sized(field, value.getBytes(UTF_8));
        }

        Proto message(int field, Proto value) {
            return sized(field, value.bytes.toByteArray());
        }

        private Proto sized(int field, byte[] value) {
            return varint((field << 3) | 2).varint(value.length).raw(value);
        }

        private Proto varint(int value) {
            int rest = value;
            for (; rest > 0x7f; rest >>>= 7) {
                bytes.write((rest & 0x7f) | 0x80);
            }
            bytes.write(rest);
            return this;
        }

        private Proto raw(byte[] value) {
            bytes.writeBytes(value);
            return this;
        }
    }
}
