package dev.troupe.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.TroupeException;
import dev.troupe.internal.process.OwnedProcess;
import java.io.BufferedReader;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The GPUs that {@code nvidia-smi -L} lists. One that is cut into MIG slices counts as its slices. */
final class Gpus {
    private static final Duration PATIENCE = Duration.ofSeconds(20);
    private static final Pattern LINE = Pattern.compile("\\s*(GPU \\d+:|MIG ).*\\(UUID: (\\S+)\\)\\s*");
    private static final String INDEX = "\\d{1,9}";

    private record Device(String uuid, List<String> slices) {
        Stream<String> parts() {
            return slices.isEmpty() ? Stream.of(uuid) : slices.stream();
        }
    }

    private final List<Device> devices = new ArrayList<>();

    Gpus(List<String> listing) {
        for (String text : listing) {
            Matcher line = LINE.matcher(text);
            if (line.matches() && line.group(1).startsWith("GPU")) {
                devices.add(new Device(line.group(2), new ArrayList<>()));
            } else if (line.matches() && !devices.isEmpty()) {
                devices.getLast().slices.add(line.group(2));
            }
        }
    }

    /** Returns none, with a warning, if the program is there but fails. */
    static Gpus query(String program, Consumer<String> warn) {
        String trouble;
        Process query = null;
        try {
            query = new ProcessBuilder(program, "-L").redirectErrorStream(true).start();
            try (BufferedReader output = query.inputReader(UTF_8)) {
                if (!query.waitFor(PATIENCE)) {
                    trouble = "does not answer";
                } else if (query.exitValue() == 0) {
                    return new Gpus(output.readAllLines());
                } else {
                    trouble = "exited with code " + query.exitValue()
                            + output.lines()
                                    .filter(line -> !line.isBlank()
                                            && !LINE.matcher(line).matches())
                                    .findFirst()
                                    .map(line -> " (" + line.strip() + ")")
                                    .orElse("");
                }
            }
        } catch (IOException e) {
            if (query == null && !OwnedProcess.isInstalled(program)) {
                return new Gpus(List.of());
            }
            trouble = "cannot be run (" + e.getMessage() + ")";
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            trouble = "was interrupted";
        } finally {
            if (query != null) {
                query.destroyForcibly();
            }
        }
        warn.accept("nvidia-smi " + trouble + ", so this node offers only the GPUs that --gpus declares");
        return new Gpus(List.of());
    }

    /** An index cannot name a slice, and beside slices CUDA does not number whole GPUs as nvidia-smi does. */
    private boolean isSliced() {
        return devices.stream().anyMatch(device -> !device.slices.isEmpty());
    }

    /** Returns the names of those that may be used. As in CUDA, the list ends at the first entry that names no device. */
    List<String> usable(@Nullable String visible) {
        Stream<String> ids = named(devices.size(), visible).stream()
                .takeWhile(id -> !devices.isEmpty() && (!id.matches(INDEX) || Integer.parseInt(id) < devices.size()));
        return (isSliced() ? ids.flatMap(this::partsOf).distinct() : ids).toList();
    }

    private Stream<String> partsOf(String id) {
        return id.matches(INDEX)
                ? devices.get(Integer.parseInt(id)).parts()
                : devices.stream()
                        .filter(device -> device.uuid.startsWith(id))
                        .findFirst()
                        .map(Device::parts)
                        .orElseGet(() -> Stream.of(id));
    }

    /** Returns the names of as many as a node offers, which may be more than nvidia-smi knows of. */
    List<String> idsOf(int count, @Nullable String visible) {
        List<String> ids = isSliced() ? usable(visible) : named(count, visible);
        if (ids.size() < count) {
            throw new TroupeException("the node is to offer " + count + " GPUs, but "
                    + (visible == null ? "nvidia-smi lists " : "CUDA_VISIBLE_DEVICES allows it ") + ids.size());
        }
        return ids.subList(0, count);
    }

    private static List<String> named(int count, @Nullable String visible) {
        return visible == null
                ? IntStream.range(0, count).mapToObj(Integer::toString).toList()
                : Stream.of(visible.split(",", -1))
                        .map(String::strip)
                        .takeWhile(id -> id.matches(INDEX + "|(GPU|MIG)-\\S+"))
                        .distinct()
                        .toList();
    }
}
