package dev.troupe.internal.node;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;

/** The CPUs that this node may use, as Linux numbers them, by package and by core. */
record CpuLayout(List<List<List<Integer>>> packages) {
    static CpuLayout ofThisProcess() throws IOException {
        String allowed = Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("Cpus_allowed_list:"))
                .map(line -> line.substring(line.indexOf(':') + 1).strip())
                .findFirst()
                .orElseThrow(() -> new IOException("this system does not say which cores the node may use"));
        Map<Integer, Map<Integer, List<Integer>>> found = new TreeMap<>();
        for (int cpu : numbersIn(allowed, Integer.MAX_VALUE, "CPU")) {
            found.computeIfAbsent(topologyOf(cpu, "physical_package_id", 0), _ -> new LinkedHashMap<>())
                    .computeIfAbsent(topologyOf(cpu, "core_id", cpu), _ -> new ArrayList<>())
                    .add(cpu);
        }
        return new CpuLayout(found.values().stream()
                .map(cores -> List.copyOf(cores.values()))
                .toList());
    }

    private static int topologyOf(int cpu, String name, int otherwise) throws IOException {
        Path file = Path.of("/sys/devices/system/cpu/cpu" + cpu + "/topology/" + name);
        return Files.exists(file) ? Integer.parseInt(Files.readString(file).strip()) : otherwise;
    }

    private List<List<Integer>> cores() {
        return packages.stream().flatMap(List::stream).toList();
    }

    /** Returns all CPUs, with the second thread of any core after the first of all. */
    List<Integer> spread() {
        List<List<Integer>> cores = cores();
        return IntStream.range(0, cores.stream().mapToInt(List::size).max().orElse(0))
                .boxed()
                .flatMap(thread ->
                        cores.stream().filter(core -> thread < core.size()).map(core -> core.get(thread)))
                .toList();
    }

    /** Returns the CPUs of a rankfile's {@code CORES} or {@code PACKAGE:CORES}, or several of those between semicolons. */
    List<Integer> named(String slots) throws IOException {
        Set<Integer> cpus = new TreeSet<>();
        for (String part : slots.split(";", -1)) {
            int colon = part.indexOf(':');
            List<List<List<Integer>>> within = colon < 0
                    ? List.of(cores())
                    : numbersIn(part.substring(0, colon), packages.size(), "package").stream()
                            .map(packages::get)
                            .toList();
            for (List<List<Integer>> cores : within) {
                numbersIn(part.substring(colon + 1), cores.size(), "core")
                        .forEach(core -> cpus.addAll(cores.get(core)));
            }
        }
        return List.copyOf(cpus);
    }

    private static List<Integer> numbersIn(String list, int count, String what) throws IOException {
        List<Integer> numbers = new ArrayList<>();
        for (String range : list.replace("*", "0-" + (count - 1)).split(",", -1)) {
            int last = Integer.parseInt(range.substring(range.indexOf('-') + 1));
            if (last >= count) {
                throw new IOException(
                        "the rankfile names " + what + " " + last + ", but the node's last is " + (count - 1));
            }
            IntStream.rangeClosed(Integer.parseInt(range.replaceFirst("-.*", "")), last)
                    .forEach(numbers::add);
        }
        return numbers;
    }
}
