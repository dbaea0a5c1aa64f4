package dev.troupe.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.management.OperatingSystemMXBean;
import dev.troupe.Resources;
import dev.troupe.TroupeException;
import dev.troupe.internal.wire.Amounts;
import java.io.BufferedReader;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What this machine has. The JDK's figures for CPUs and memory keep within a container's limits. */
public final class Machine {
    private static final Logger LOG = LoggerFactory.getLogger(Machine.class);
    private static final Duration NVIDIA_SMI_PATIENCE = Duration.ofSeconds(20);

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
        return usableGpus(installedGpus(), System.getenv("CUDA_VISIBLE_DEVICES"))
                .size();
    }

    /** Returns what CUDA calls each of the GPUs that a node offers. */
    static List<String> gpuIds(Resources offered) {
        return gpuIds((int) Math.ceil(offered.get(Amounts.GPU)), System.getenv("CUDA_VISIBLE_DEVICES"));
    }

    static List<String> gpuIds(int count, @Nullable String visible) {
        List<String> ids = visible == null
                ? IntStream.range(0, count).mapToObj(Integer::toString).toList()
                : listed(visible);
        if (ids.size() < count) {
            throw new TroupeException(
                    "the node is to offer " + count + " GPUs, but CUDA_VISIBLE_DEVICES allows it " + ids.size());
        }
        return ids.subList(0, count);
    }

    /** As in CUDA, the list ends at the first entry that names no device. */
    static List<String> usableGpus(int installed, @Nullable String visible) {
        List<String> ids = visible == null ? gpuIds(installed, null) : listed(visible);
        return ids.stream()
                .takeWhile(id -> installed > 0 && (!id.matches("\\d{1,9}") || Integer.parseInt(id) < installed))
                .toList();
    }

    private static List<String> listed(String visible) {
        return Stream.of(visible.split(",", -1))
                .map(String::strip)
                .takeWhile(id -> id.matches("\\d{1,9}|(GPU|MIG)-\\S+"))
                .distinct()
                .toList();
    }

    private static int installedGpus() {
        Process query;
        try {
            query = new ProcessBuilder("nvidia-smi", "--query-gpu=index", "--format=csv,noheader")
                    .redirectErrorStream(true)
                    .start();
        } catch (IOException e) {
            return 0;
        }
        try (BufferedReader output = query.inputReader(UTF_8)) {
            if (query.waitFor(NVIDIA_SMI_PATIENCE)) {
                return query.exitValue() == 0
                        ? (int) output.lines()
                                .filter(line -> line.strip().matches("\\d+"))
                                .count()
                        : 0;
            }
            LOG.warn("nvidia-smi does not answer, so this node offers no GPUs; declare them with --gpus");
        } catch (IOException e) {
            LOG.warn("nvidia-smi cannot be read, so this node offers no GPUs: {}", e.getMessage());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } finally {
            query.destroyForcibly();
        }
        return 0;
    }
}
