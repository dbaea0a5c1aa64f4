package dev.troupe.internal.program;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.credentials.Sha256;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Short digests, by which one run of an experiment can tell what has changed since another. */
public final class Digests {
    private static final int BYTES = 8;
    private static final int MOST_FILES = 10_000;

    private Digests() {}

    public static String of(byte[] content) {
        return shorten(Sha256.start().digest(content));
    }

    /**
     * Digests a working folder's files by their paths in it, the shallowest if they are very many. The experiment's file,
     * other experiments, Python's caches and this command's own output are no code, and are left out.
     */
    public static Map<String, String> ofCode(Path folder, List<Path> shipped, Path experimentFile) throws IOException {
        List<Path> experiments = shipped.stream()
                .filter(file -> file.endsWith("journal.jsonl"))
                .map(file -> requireNonNull(file.getParent()))
                .filter(each -> !each.equals(folder))
                .toList();
        Map<String, String> digests = new TreeMap<>();
        for (Path file : shipped.stream()
                .sorted(Comparator.comparingInt(Path::getNameCount).thenComparing(Path::toString))
                .toList()) {
            if (digests.size() < MOST_FILES
                    && Files.isRegularFile(file)
                    && !file.toString().endsWith(".pyc")
                    && experiments.stream().noneMatch(file::startsWith)
                    && Files.mismatch(file, experimentFile) >= 0
                    && !isOwnOutput(file)) {
                digests.put(folder.relativize(file).toString(), shorten(Sha256.of(file)));
            }
        }
        return digests;
    }

    private static boolean isOwnOutput(Path file) throws IOException {
        for (Path stream : List.of(Path.of("/dev/stdout"), Path.of("/dev/stderr"))) {
            if (Files.isRegularFile(stream) && Files.isSameFile(file, stream)) {
                return true;
            }
        }
        return false;
    }

    private static String shorten(byte[] digest) {
        return HexFormat.of().formatHex(digest, 0, BYTES);
    }
}
