package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.wire.NodeUse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GpuMeterTest {
    private static final String DEVICES =
            "0, GPU-aa, 87, 2, 1, One, with a comma\n1, GPU-bb, [N/A], 2, [Not Supported], Two\n";

    private static GpuMeter.Reading parse(String id, String devices, String processes) {
        try (GpuMeter meter = new GpuMeter("unused", List.of(id))) {
            return meter.parse(devices, processes);
        }
    }

    @Test
    void onlyTheNodesOwnDevicesAreListedAndWhatTheyLackIsLeftOut() {
        assertEquals(
                new GpuMeter.Reading(
                        List.of(new NodeUse.Gpu("0", "One, with a comma", 87L, 2L << 20, 1L << 20)),
                        Map.of(7L, 3L << 20)),
                parse("0", DEVICES, "7, 1\n7, 2\n8, [N/A]\n"));
        assertEquals(
                List.of(new NodeUse.Gpu("1", "Two", null, 2L << 20, null)),
                parse("GPU-b", DEVICES, "").gpus());
        assertEquals(
                GpuMeter.Reading.NONE,
                parse("0", "Failed to initialize NVML: Driver/library version mismatch", "No devices were found"));
    }

    @Test
    void aProgramThatHangsIsNotWaitedForNorStartedAgain(@TempDir Path folder) throws Exception {
        Path starts = folder.resolve("starts");
        Path program =
                Files.writeString(folder.resolve("smi"), "#!/bin/sh\necho >> '" + starts + "'\nexec sleep 600\n");
        assertTrue(program.toFile().setExecutable(true));
        try (GpuMeter meter = new GpuMeter(program.toString(), List.of("0"))) {
            for (int i = 0; i < 3 || starts.toFile().length() == 0; i++) {
                meter.refresh();
                assertEquals(GpuMeter.Reading.NONE, meter.reading());
            }
            assertEquals(1, Files.size(starts));
        }
    }
}
