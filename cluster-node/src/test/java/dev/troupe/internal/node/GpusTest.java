package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.TroupeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GpusTest {
    private static final List<String> SLICED = List.of(
            "GPU 0: NVIDIA A100-SXM4-40GB (UUID: GPU-aa11)",
            "  MIG 3g.20gb     Device  0: (UUID: MIG-01)",
            "  MIG 1g.5gb      Device  1: (UUID: MIG-02)",
            "GPU 1: NVIDIA A100-SXM4-40GB (UUID: GPU-bb22)");

    private static Gpus whole(int count) {
        return new Gpus(IntStream.range(0, count)
                .mapToObj(index -> "GPU " + index + ": Tesla T4 (UUID: GPU-" + index + ")")
                .toList());
    }

    @Test
    void cudaVisibleDevicesNarrowsWhatIsInstalled() {
        assertEquals(List.of("0", "1"), whole(2).usable(null));
        assertEquals(List.of("3", "GPU-ab12"), whole(4).usable("3, GPU-ab12"));
        assertEquals(List.of("1"), whole(2).usable("1,5,0"));
        assertEquals(List.of(), whole(2).usable("-1"));
        assertEquals(List.of(), whole(0).usable("0"));
    }

    @Test
    void declaredGpusTakeTheirNamesFromCudaVisibleDevices() {
        assertEquals(List.of("0", "1"), whole(0).idsOf(2, null));
        assertEquals(List.of("6"), whole(0).idsOf(1, "6,7"));
        assertTrue(assertThrows(TroupeException.class, () -> whole(0).idsOf(3, "6,7"))
                .getMessage()
                .contains("allows it 2"));
    }

    @Test
    void migSlicesAreCountedAndNamedByUuid() {
        Gpus gpus = new Gpus(SLICED);

        assertEquals(List.of("MIG-01", "MIG-02", "GPU-bb22"), gpus.usable(null));
        assertEquals(List.of("MIG-01", "MIG-02"), gpus.usable("0"));
        assertEquals(List.of("MIG-01", "MIG-02"), gpus.usable("GPU-aa"));
        assertEquals(List.of("MIG-02", "GPU-bb22"), gpus.usable("MIG-02,1"));
        assertEquals(List.of("MIG-01", "MIG-02"), gpus.idsOf(2, null));
        assertThrows(TroupeException.class, () -> gpus.idsOf(4, null));
    }

    @Test
    void aProgramThatFailsIsLoggedAndOneThatIsAbsentIsNot(@TempDir Path folder) throws IOException {
        Path program = folder.resolve("nvidia-smi");
        List<String> warnings = new ArrayList<>();
        assertEquals(List.of(), Gpus.query(program.toString(), warnings::add).usable(null));
        assertEquals(List.of(), warnings);

        Files.writeString(program, "#!/bin/sh\necho '" + String.join("\n", SLICED) + "'\n");
        assertTrue(program.toFile().setExecutable(true));
        assertEquals(
                3, Gpus.query(program.toString(), warnings::add).usable(null).size());

        Files.writeString(program, "#!/bin/sh\necho 'Driver/library version mismatch'\nexit 18\n");
        assertEquals(List.of(), Gpus.query(program.toString(), warnings::add).usable(null));
        assertEquals(1, warnings.size());
        assertTrue(warnings.getFirst().contains("code 18 (Driver/library version mismatch)"), warnings.getFirst());
    }
}
