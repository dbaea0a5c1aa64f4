package dev.troupe.internal.node;

import dev.troupe.internal.node.core.MemoryUse;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** Reads how much memory is left to the machine, and to each cgroup around this process, and reports the tightest. */
final class MemoryGauge {
    /** Most cgroups have no limit, and seldom get one, so they are not looked at for each reading. */
    private static final int READINGS_PER_SEARCH = 10;

    private static final Pattern NUMBER = Pattern.compile("\\d{1,18}");

    /** The names of a cgroup's files and figures. Version 1 counts swap together with memory. */
    private record Version(String limit, String usage, String swapLimit, String swapUsage, String statPrefix) {
        static final Version ONE = new Version(
                "memory.limit_in_bytes",
                "memory.usage_in_bytes",
                "memory.memsw.limit_in_bytes",
                "memory.memsw.usage_in_bytes",
                "total_");
        static final Version TWO =
                new Version("memory.max", "memory.current", "memory.swap.max", "memory.swap.current", "");
    }

    private record Group(Path folder, Version version) {}

    private final Path proc;
    private final List<Group> groups = new ArrayList<>();
    private List<Group> limited = List.of();
    private long readings;

    MemoryGauge(Path proc) {
        this.proc = proc;
        List<String> mounts =
                ProcessTable.read(proc.resolve("self/mountinfo")).lines().toList();
        for (String line :
                ProcessTable.read(proc.resolve("self/cgroup")).lines().toList()) {
            String[] fields = line.split(":", 3);
            if (fields.length == 3 && fields[1].isEmpty()) {
                mounts.stream()
                        .filter(mount -> mount.contains(" - cgroup2 "))
                        .forEach(mount -> addGroups(mount, fields[2], Version.TWO));
            } else if (fields.length == 3 && List.of(fields[1].split(",", -1)).contains("memory")) {
                mounts.stream()
                        .filter(mount -> mount.matches(".* - cgroup .*[ ,]memory(,.*)?"))
                        .forEach(mount -> addGroups(mount, fields[2], Version.ONE));
            }
        }
    }

    /** A limit may be on any ancestor, as Slurm's is on the job. A container has only its own part mounted. */
    private void addGroups(String mount, String own, Version version) {
        String[] fields = mount.split(" ", -1);
        Path root = Path.of(fields[3].translateEscapes());
        Path top = Path.of(fields[4].translateEscapes());
        for (Path group = Path.of(own); group != null && group.startsWith(root); group = group.getParent()) {
            groups.add(new Group(top.resolve(root.relativize(group)), version));
        }
    }

    /** Returns nothing on a system that has no such files. */
    Optional<MemoryUse> read() {
        return read(true);
    }

    /** Likewise, for people, who do not think of swap as memory. */
    Optional<MemoryUse> readWithoutSwap() {
        return read(false);
    }

    private Optional<MemoryUse> read(boolean withSwap) {
        Map<String, Long> machine =
                ProcessTable.figures(proc.resolve("meminfo"), "MemTotal", "MemAvailable", "SwapFree");
        Long total = machine.get("MemTotal");
        Long available = machine.get("MemAvailable");
        if (total == null || available == null) {
            return Optional.empty();
        }
        long swapFree = withSwap ? machine.getOrDefault("SwapFree", 0L) : 0;
        List<MemoryUse> uses = new ArrayList<>(List.of(new MemoryUse("its machine", total, available + swapFree)));
        if (readings++ % READINGS_PER_SEARCH == 0) {
            limited = groups.stream()
                    .filter(group -> number(group, group.version.limit).isPresent())
                    .toList();
        }
        limited.forEach(group -> read(group, swapFree).ifPresent(uses::add));
        return uses.stream().min(Comparator.comparingLong(MemoryUse::slackBytes));
    }

    private static Optional<MemoryUse> read(Group group, long swapFree) {
        Version version = group.version;
        OptionalLong limit = number(group, version.limit);
        OptionalLong usage = limit.isEmpty() ? limit : number(group, version.usage);
        Map<String, Long> stat = usage.isEmpty()
                ? Map.of()
                : ProcessTable.figures(
                        group.folder.resolve("memory.stat"),
                        version.statPrefix + "inactive_file",
                        version.statPrefix + "active_file",
                        "slab_reclaimable");
        if (stat.isEmpty()) {
            return Optional.empty();
        }
        // Shared memory is on neither list of file pages, as the kernel cannot drop it.
        long cache = stat.values().stream().mapToLong(Long::longValue).sum();
        long free = limit.getAsLong() - usage.getAsLong();
        OptionalLong swapLimit = swapFree == 0 ? OptionalLong.empty() : number(group, version.swapLimit);
        long swap = swapLimit.isEmpty()
                ? swapFree
                : swapLimit.getAsLong()
                        - number(group, version.swapUsage).orElse(0)
                        - (version.equals(Version.ONE) ? free : 0);
        return Optional.of(new MemoryUse(
                "its cgroup", limit.getAsLong(), Math.max(0, free + cache + Math.clamp(swap, 0, swapFree))));
    }

    /** No limit is "max" in version 2, and a number of 19 digits in version 1. */
    private static OptionalLong number(Group group, String file) {
        String text = ProcessTable.read(group.folder.resolve(file)).strip();
        return NUMBER.matcher(text).matches() ? OptionalLong.of(Long.parseLong(text)) : OptionalLong.empty();
    }
}
