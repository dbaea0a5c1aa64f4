package dev.troupe.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.RecordId;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JsonTest {
    @SuppressWarnings("ArrayRecordComponent")
    record State(byte[] bytes, Map<RecordId, List<JobId>> byRecord, Map<String, Long> counts, String absent) {
        public boolean isEmpty() {
            return bytes.length == 0;
        }
    }

    @Test
    void aRecordComesBackFromItsComponentsAloneWithRecordsAsKeys() throws IOException {
        State state = new State(
                new byte[8 << 20], Map.of(RecordId.ofActor("a"), List.of(new JobId(3))), Map.of("b", 1L), null);
        assertFalse(state.isEmpty());
        byte[] json = Json.write(state);
        State read = Json.read(json, State.class);
        assertArrayEquals(state.bytes(), read.bytes());
        assertEquals(state.byRecord(), read.byRecord());
        assertEquals(state.counts(), read.counts());
        assertNull(read.absent());
        assertFalse(new String(json, UTF_8).contains("troupe"));
    }
}
