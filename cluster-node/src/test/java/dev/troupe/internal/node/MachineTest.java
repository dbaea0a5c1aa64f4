package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.TroupeException;
import java.util.List;
import org.junit.jupiter.api.Test;

class MachineTest {
    @Test
    void cudaVisibleDevicesNarrowsWhatIsInstalled() {
        assertEquals(List.of("0", "1"), Machine.usableGpus(2, null));
        assertEquals(List.of("3", "GPU-ab12"), Machine.usableGpus(4, "3, GPU-ab12"));
        assertEquals(List.of("1"), Machine.usableGpus(2, "1,5,0"));
        assertEquals(List.of(), Machine.usableGpus(2, "-1"));
        assertEquals(List.of(), Machine.usableGpus(0, "0"));
    }

    @Test
    void declaredGpusTakeTheirNamesFromCudaVisibleDevices() {
        assertEquals(List.of("0", "1"), Machine.gpuIds(2, null));
        assertEquals(List.of("6"), Machine.gpuIds(1, "6,7"));
        assertTrue(assertThrows(TroupeException.class, () -> Machine.gpuIds(3, "6,7"))
                .getMessage()
                .contains("allows it 2"));
    }
}
