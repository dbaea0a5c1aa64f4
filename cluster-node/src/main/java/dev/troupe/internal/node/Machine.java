package dev.troupe.internal.node;

import com.sun.management.OperatingSystemMXBean;
import dev.troupe.Resources;
import dev.troupe.internal.wire.Amounts;
import java.lang.management.ManagementFactory;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What this machine has. The JDK's figures for CPUs and memory keep within a container's limits. */
public final class Machine {
    private static final Logger LOG = LoggerFactory.getLogger(Machine.class);
    private static final String CUDA_DEVICES = "CUDA_VISIBLE_DEVICES";

    private Machine() {}

    public static Resources resources() {
        return Resources.cpus(cpus()).with(Amounts.GPU, gpus());
    }

    public static int cpus() {
        return Runtime.getRuntime().availableProcessors();
    }

    static long memoryBytes() {
        return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    }

    public static int gpus() {
        return Installed.GPUS.usable(System.getenv(CUDA_DEVICES)).size();
    }

    /** Returns what CUDA calls each of the GPUs that a node offers. */
    static List<String> gpuIds(Resources offered) {
        int count = (int) Math.ceil(offered.get(Amounts.GPU));
        return count == 0 ? List.of() : Installed.GPUS.idsOf(count, System.getenv(CUDA_DEVICES));
    }

    /** Asked once, and only if it matters. */
    private static final class Installed {
        static final Gpus GPUS = Gpus.query("nvidia-smi", LOG::warn);
    }
}
