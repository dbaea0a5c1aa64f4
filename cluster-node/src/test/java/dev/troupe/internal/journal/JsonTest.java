package dev.troupe.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.wire.JobHistory;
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

    @Test
    void anExperimentThatWasStoredWithOneObjectiveOpens() throws Exception {
        String stored = """
            {"number":1,"name":"e","over":true,"metric":"loss","maximize":false,"planned":1,"elapsedMs":5,"states":{"completed":1},"best":"t",
             "trials":[{"id":"t","state":"completed","iterations":1,"params":{},"error":null,"curve":[{"iteration":1,"value":0.5}]}]}""";

        JobHistory.Experiment read = Json.read(stored.getBytes(UTF_8), JobHistory.Experiment.class);

        assertEquals(List.of("loss"), read.objectives());
        assertEquals(List.of(0.5), read.trials().getFirst().scores());
        assertTrue(read.trials().getFirst().feasible());
    }
}
