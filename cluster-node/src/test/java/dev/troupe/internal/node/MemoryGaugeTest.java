package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.node.core.MemoryUse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MemoryGaugeTest {
    private static final long MIB = 1 << 20;

    @TempDir
    Path root;

    private void write(String file, Object text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
    }

    private void machine(long availableMib, long swapMib) throws IOException {
        write(
                "proc/meminfo",
                "MemTotal:       " + 8000 * 1024 + " kB\nMemFree:   12 kB\nMemAvailable:   " + availableMib * 1024
                        + " kB\nSwapFree:   " + swapMib * 1024 + " kB");
    }

    private Optional<MemoryUse> read() {
        return new MemoryGauge(root.resolve("proc")).read();
    }

    private static Optional<MemoryUse> use(String scope, long limitMib, long availableMib) {
        return Optional.of(new MemoryUse(scope, limitMib * MIB, availableMib * MIB));
    }

    @Test
    void aMachineHasWhatTheKernelCallsAvailableAndItsSwap() throws IOException {
        assertEquals(Optional.empty(), read());
        machine(300, 100);
        assertEquals(use("its machine", 8000, 400), read());
    }

    @Test
    void aLimitOnAnAncestorCountsAndFileCacheDoesNotButSharedMemoryDoes() throws IOException {
        machine(6000, 0);
        write("proc/self/cgroup", "0::/job_7/step_0");
        write("proc/self/mountinfo", "30 24 0:26 / " + root + "/c\\040g rw shared:4 - cgroup2 cgroup2 rw,nsdelegate");
        write("c g/job_7/step_0/memory.max", "max");
        write("c g/job_7/memory.max", 1000 * MIB);
        write("c g/job_7/memory.current", 990 * MIB);
        write(
                "c g/job_7/memory.stat",
                "file " + 500 * MIB + "\nshmem " + 200 * MIB + "\ninactive_file " + 100 * MIB + "\nactive_file "
                        + 200 * MIB);
        assertEquals(use("its cgroup", 1000, 310), read());

        machine(6000, 500);
        write("c g/job_7/memory.swap.max", 0);
        assertEquals(use("its cgroup", 1000, 310), read());
        write("c g/job_7/memory.swap.max", "max");
        assertEquals(use("its cgroup", 1000, 810), read());

        machine(410, 0);
        assertEquals(use("its machine", 8000, 410), read());
    }

    @Test
    void aContainerOfVersionOneHasOnlyItsOwnGroupMounted() throws IOException {
        machine(6000, 500);
        write("proc/self/cgroup", "5:cpu,cpuacct:/docker/ab\n4:memory:/docker/ab\n0::/");
        write("proc/self/mountinfo", "40 36 0:36 /docker/ab " + root + "/memory ro - cgroup cgroup rw,memory");
        write("memory/memory.limit_in_bytes", 1000 * MIB);
        write("memory/memory.usage_in_bytes", 900 * MIB);
        write("memory/memory.memsw.limit_in_bytes", 1000 * MIB);
        write("memory/memory.memsw.usage_in_bytes", 900 * MIB);
        write("memory/memory.stat", "inactive_file 0\ntotal_inactive_file " + 50 * MIB + "\ntotal_active_file 0");
        assertEquals(use("its cgroup", 1000, 150), read());

        write("memory/memory.limit_in_bytes", "9223372036854771712");
        assertEquals(use("its machine", 8000, 6500), read());
    }

    @Test
    void memoryRunsOutIfItIsShortOrFallsFast() {
        MemoryUse half = new MemoryUse("", 1000, 500);
        MemoryUse low = new MemoryUse("", 1000, 49);

        assertFalse(half.runsOutWithin(20, new MemoryUse("", 1000, 510)));
        assertTrue(half.runsOutWithin(20, new MemoryUse("", 1000, 600)));
        assertTrue(low.runsOutWithin(20, low));
    }
}
