package dev.troupe.internal.codec;

import static dev.troupe.internal.codec.Codecs.CODEC;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Task;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** Journals and checkpoints hold encoded values. The bytes here were written by each format, and must never change. */
class StoredGraphsTest {
    private static final String FORMAT_1 = """
            EgEAamF2YS51dGlsLkltbXV0YWJsZUNvbGxlY3Rpb25zJExpc3TOAQEBAWphdmEudXRpbC5Db2xsU2XyAQECAgMEAAAACAIBAmRl
            di50cm91cGUuaW50ZXJuYWwuY29kZWMuU3RvcmVkR3JhcGhzVGVzdCRWZXJ0ZfgBEgGDAQIABAESAYMBAgAEBgIEAgICC/wVAG2C
            AQGrZGV2L3Ryb3VwZS9pbnRlcm5hbC9jb2RlYy9TdG9yZWRHcmFwaHNUZXN0ZGV2L3Ryb3VwZS9UYXPrY2Fs7CgpTGphdmEvbGFu
            Zy9PYmplY3S7BWphdmEvbGFuZy9TdHJpbudsZW5ndOgoKckoKUxqYXZhL2xhbmcvSW50ZWdlcrsDAWZvdfICAQNkZXYudHJvdXBl
            LmludGVybmFsLmNvZGVjLlN0b3JlZEdyYXBoc1Rlc3QkUG9pbvQBAgYBBGphdmEudXRpbC5jb25jdXJyZW50LlRpbWVVbmn0BwAC
            DQEBAgAAAAAAAgMCEwECAwGCYQICAgEFamF2YS51dGlsLkhhc2hNYXAkS2V5U2X0AQEGamF2YS51dGlsLkxpbmtlZEhhc2hTZfQB
            AQMMAAAAED9AAAAAAAABAgMMAAEAAAIBB2phdmEudGltZS5EdXJhdGlv7gEBAQhqYXZhLnRpbWUuU2XyAQMNAQAAAAAAAAAAAAAA
            AAAAAgEJamF2YS51dGlsLk9wdGlvbmHsAQEKZGV2LnRyb3VwZS5pbnRlcm5hbC5jb2RlYy5TdWJzdGl0dXRlcyRNYXli5QEDAXRl
            ePQAAAAA
            """;

    private static final String FORMAT_2 = """
            FAEAamF2YS51dGlsLkltbXV0YWJsZUNvbGxlY3Rpb25zJExpc3TOAQABAQFqYXZhLnV0aWwuQ29sbFNl8gEAAQICAwQAAAAIAgEC
            ZGV2LnRyb3VwZS5pbnRlcm5hbC5jb2RlYy5TdG9yZWRHcmFwaHNUZXN0JFZlcnRl+AEAEgGDAQIABAEAEgGDAQIABAYCBAICAgsB
            /BUAbYIBAatkZXYvdHJvdXBlL2ludGVybmFsL2NvZGVjL1N0b3JlZEdyYXBoc1Rlc3RkZXYvdHJvdXBlL1Rhc+tjYWzsKClMamF2
            YS9sYW5nL09iamVjdLsFamF2YS9sYW5nL1N0cmlu52xlbmd06CgpySgpTGphdmEvbGFuZy9JbnRlZ2VyuwMBZm918gACAQNkZXYu
            dHJvdXBlLmludGVybmFsLmNvZGVjLlN0b3JlZEdyYXBoc1Rlc3QkUG9pbvQBAAIGAQRqYXZhLnV0aWwuY29uY3VycmVudC5UaW1l
            VW5p9AFEQVnTAAINAQEBAwAAAwAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEC
            AwITAQIDAYJhAgICAQVqYXZhLnV0aWwuSGFzaE1hcCRLZXlTZfQBCAEGZGV2LnRyb3VwZS5pbnRlcm5hbC5jb2RlYy5WaWV3cyRQ
            YXJ0T+YBABMNAQdkZXYudHJvdXBlLmludGVybmFsLmNvZGVjLlZpZXdzJFBhcvQBS0VZ0wAAAgEIamF2YS50aW1lLkR1cmF0aW/u
            AQFqYXZhLnRpbWUuRHVyYXRpb+5aRVLPAgEJamF2YS51dGlsLk9wdGlvbmHsAQABCmRldi50cm91cGUuaW50ZXJuYWwuY29kZWMu
            U3Vic3RpdHV0ZXMkTWF5YuUBAAMBdGV49AAAAAA=
            """;

    private record Point(int x, TimeUnit unit) {}

    private static final class Vertex {
        final Set<Vertex> edges = new HashSet<>();
        final int id;

        Vertex(int id) {
            this.id = id;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Vertex that && id == that.id;
        }

        @Override
        public int hashCode() {
            return id;
        }
    }

    private static List<Object> value() {
        Vertex first = new Vertex(1);
        Vertex second = new Vertex(2);
        first.edges.addAll(List.of(first, second));
        second.edges.addAll(first.edges);
        Map<String, Integer> map = new HashMap<>(Map.of("a", 1));
        return List.of(
                first,
                (Task<Integer>) "four"::length,
                new Point(3, TimeUnit.DAYS),
                ByteBuffer.wrap(new byte[] {1, 2, 3}).position(1),
                map,
                map.keySet(),
                Duration.ZERO,
                Optional.of("text"));
    }

    @Test
    void everyFormatOpensWhole() throws Exception {
        for (String stored : List.of(FORMAT_1, FORMAT_2)) {
            List<?> read = (List<?>) CODEC.decode(Base64.getMimeDecoder().decode(stored));

            Vertex first = (Vertex) read.get(0);
            first.edges.forEach(each -> assertTrue(each.edges.containsAll(List.of(new Vertex(1), new Vertex(2)))));
            assertEquals(2, first.edges.size());
            assertEquals(4, ((Task<?>) read.get(1)).call());
            assertEquals(value().subList(2, 8), read.subList(2, 8));
        }
    }
}
