package dev.troupe.internal.node;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the machine, this JVM and some of its children have used until one moment. CPU time is in the kernel's ticks.
 *
 * @param trees by the pid of each child, with all that it has started
 * @param roots the child that each of those processes belongs to
 */
record ProcessSample(
        long nanos, int cpus, long busyTicks, long allTicks, Tree own, Map<Long, Tree> trees, Map<Long, Long> roots) {
    /** Linux has this unit on every architecture that Java runs on. */
    private static final double NANOS_PER_TICK = 1e7;

    private static final Path PROC = Path.of("/proc");

    record Tree(long ticks, long bytes) {
        static final Tree NONE = new Tree(0, 0);

        Tree plus(Tree other) {
            return new Tree(ticks + other.ticks, bytes + other.bytes);
        }
    }

    /** Returns null on a system that has no {@code /proc}. */
    static @Nullable ProcessSample take(Set<Long> children) {
        List<String> lines = ProcessTable.read(PROC.resolve("stat"))
                .lines()
                .filter(line -> line.startsWith("cpu"))
                .toList();
        if (lines.isEmpty()) {
            return null;
        }
        // The columns after the eighth count guests' time again.
        long[] ticks = Stream.of(lines.getFirst().split(" +", -1))
                .skip(1)
                .limit(8)
                .mapToLong(Long::parseLong)
                .toArray();
        long all = Arrays.stream(ticks).sum();
        Map<Long, Long> parents = new HashMap<>();
        if (!children.isEmpty()) {
            ProcessHandle.current()
                    .descendants()
                    .forEach(process -> process.parent().ifPresent(parent -> parents.put(process.pid(), parent.pid())));
        }
        Map<Long, Tree> trees = new HashMap<>();
        Map<Long, Long> roots = new HashMap<>();
        for (long pid : parents.keySet()) {
            Long root = pid;
            for (int steps = parents.size(); root != null && !children.contains(root); steps--) {
                root = steps > 0 ? parents.get(root) : null;
            }
            if (root != null) {
                roots.put(pid, root);
                trees.merge(root, read(pid, true), Tree::plus);
            }
        }
        return new ProcessSample(
                System.nanoTime(),
                lines.size() - 1,
                all - ticks[3] - ticks[4],
                all,
                read(ProcessHandle.current().pid(), false),
                trees,
                roots);
    }

    /** A script's time is mostly that of children which have ended. */
    private static Tree read(long pid, boolean withEndedChildren) {
        String stat = ProcessTable.read(PROC.resolve(pid + "/stat"));
        // The name comes before, in brackets, and may hold anything.
        long ticks = Stream.of(stat.substring(stat.lastIndexOf(')') + 1).strip().split(" ", -1))
                .skip(11)
                .limit(withEndedChildren ? 4 : 2)
                .mapToLong(Long::parseLong)
                .sum();
        return new Tree(
                ticks,
                ProcessTable.figures(PROC.resolve(pid + "/status"), "RssAnon").getOrDefault("RssAnon", 0L));
    }

    double machineCpusSince(ProcessSample earlier) {
        return cpus
                * Math.clamp((double) (busyTicks - earlier.busyTicks) / Math.max(1, allTicks - earlier.allTicks), 0, 1);
    }

    double ownCpusSince(ProcessSample earlier) {
        return rate(own, earlier.own, earlier);
    }

    double cpusSince(ProcessSample earlier, long child) {
        return rate(trees.getOrDefault(child, Tree.NONE), earlier.trees.getOrDefault(child, Tree.NONE), earlier);
    }

    private double rate(Tree now, Tree before, ProcessSample earlier) {
        return Math.clamp((now.ticks - before.ticks) * NANOS_PER_TICK / (nanos - earlier.nanos), 0, cpus);
    }
}
