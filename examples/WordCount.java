// Counts the words in every file under a folder, and prints the commonest as "count word" lines.
//
//   troupe run examples/WordCount.java FOLDER [HOW_MANY | all]
//
// A word is a run of ASCII letters, lower-cased, so this gives the same counts:
//
//   export LC_ALL=C
//   find -H FOLDER -type f -exec sh -c 'for f; do cat "$f"; echo; done' sh {} + |
//       tr -cs A-Za-z '\n' | tr A-Z a-z | grep . | sort | uniq -c | sort -k1,1nr -k2
//
// Only the driver reads the files, so the nodes need no shared disk.

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

public final class WordCount {
    private static final int CHUNK_BYTES = 1 << 20;

    public static void main(String[] args) {
        if (args.length < 1 || args.length > 2 || (args.length == 2 && !args[1].matches("all|\\d{1,18}"))) {
            exit(2, "usage: WordCount FOLDER [HOW_MANY | all]");
        }
        long shown = args.length == 1 ? 20 : args[1].equals("all") ? Long.MAX_VALUE : Long.parseLong(args[1]);
        Path folder = Path.of(args[0]);
        if (!Files.isDirectory(folder)) {
            exit(1, "WordCount: " + folder + (Files.exists(folder) ? " is not a folder" : " does not exist"));
        }
        try {
            print(countFiles(filesUnder(folder)), shown);
        } catch (IOException | UncheckedIOException e) {
            exit(1, "WordCount: cannot read all of " + folder + ": " + e);
        }
    }

    static Map<String, Long> countFiles(List<Path> files) throws IOException {
        long bytes = files.stream().mapToLong(file -> file.toFile().length()).sum();
        try (Cluster cluster = Cluster.open();
                ProgressBar progress = new ProgressBar(bytes)) {
            Counting counting = new Counting(cluster, progress);
            Chunker chunker = new Chunker(counting::add);
            for (Path file : files) {
                chunker.read(file);
            }
            chunker.finish();
            return counting.finish();
        }
    }

    /** Runs as a task. */
    static Map<String, Long> count(byte[] text) {
        Map<String, Long> counts = new HashMap<>();
        int start = 0;
        for (int end = 0; end <= text.length; end++) {
            if (end == text.length || !isLetter(text[end])) {
                if (end > start) {
                    counts.merge(
                            new String(text, start, end - start, US_ASCII).toLowerCase(Locale.ROOT), 1L, Long::sum);
                }
                start = end + 1;
            }
        }
        return counts;
    }

    /** Runs as a task. Its arguments are its own copies, so it may change them. */
    static Map<String, Long> merge(Map<String, Long> left, Map<String, Long> right) {
        right.forEach((word, count) -> left.merge(word, count, Long::sum));
        return left;
    }

    /** Counts chunks on the cluster, and merges the counts in a binary tree that grows as they come. */
    static final class Counting {
        private record Subtree(Ref<Map<String, Long>> counts, int height) {}

        private record Step(Ref<Void> done, int bytes) {}

        private final Cluster cluster;
        private final ProgressBar progress;
        private final double maxInFlight;
        private final Deque<Subtree> subtrees = new ArrayDeque<>();
        private final Deque<Step> inFlight = new ArrayDeque<>();

        Counting(Cluster cluster, ProgressBar progress) {
            this.cluster = cluster;
            this.progress = progress;
            maxInFlight = 4
                    + 4
                            * cluster.nodes().stream()
                                    .mapToDouble(node -> node.total().get("CPU"))
                                    .sum();
        }

        void add(byte[] chunk) {
            // submit never waits, so without a limit the whole folder would be read into memory.
            if (inFlight.size() >= maxInFlight) {
                awaitOldest();
            }
            Subtree tree = new Subtree(cluster.submit(() -> count(chunk)), 0);
            while (!subtrees.isEmpty() && subtrees.getLast().height() == tree.height()) {
                tree = join(subtrees.removeLast(), tree);
            }
            subtrees.addLast(tree);
            // Waiting for this empty task tells how the counting went without fetching the counts.
            inFlight.addLast(new Step(cluster.task().after(tree.counts()).run(() -> {}), chunk.length));
        }

        Map<String, Long> finish() {
            Subtree whole = subtrees.reversed().stream().reduce(this::join).orElseThrow();
            while (!inFlight.isEmpty()) {
                awaitOldest();
            }
            return whole.counts().get();
        }

        private Subtree join(Subtree left, Subtree right) {
            Ref<Map<String, Long>> merged = cluster.submit(WordCount::merge, left.counts(), right.counts());
            // The merge holds its arguments for as long as it needs them.
            left.counts().release();
            right.counts().release();
            return new Subtree(merged, Math.max(left.height(), right.height()) + 1);
        }

        private void awaitOldest() {
            Step step = inFlight.removeFirst();
            step.done().get();
            step.done().release();
            progress.advance(step.bytes());
        }
    }

    /** Joins small files and splits large ones into chunks of about one size, never inside a word. */
    static final class Chunker {
        private final Consumer<byte[]> chunks;
        private byte[] buffer = new byte[CHUNK_BYTES];
        private int size;

        Chunker(Consumer<byte[]> chunks) {
            this.chunks = chunks;
        }

        void read(Path file) throws IOException {
            try (InputStream in = Files.newInputStream(file)) {
                do {
                    makeRoom();
                    size += in.readNBytes(buffer, size, buffer.length - size);
                } while (size == buffer.length);
            }
            buffer[size++] = '\n'; // A word ends with its file.
        }

        void finish() {
            chunks.accept(Arrays.copyOf(buffer, size));
        }

        private void makeRoom() {
            if (size < buffer.length) {
                return;
            }
            int cut = size;
            while (cut > 0 && isLetter(buffer[cut - 1])) {
                cut--;
            }
            if (cut == 0) {
                buffer = Arrays.copyOf(buffer, 2 * size);
            } else {
                chunks.accept(Arrays.copyOf(buffer, cut));
                size -= cut;
                System.arraycopy(buffer, cut, buffer, 0, size);
            }
        }
    }

    /** Draws on standard error, if that is a terminal. */
    static final class ProgressBar implements AutoCloseable {
        private static final int WIDTH = 40;

        private final boolean visible = errorIsTerminal();
        private final long total;
        private long done;

        ProgressBar(long total) {
            this.total = total;
            advance(0);
        }

        void advance(long bytes) {
            done = Math.min(total, done + bytes);
            if (visible) {
                int filled = (int) (WIDTH * done / Math.max(1, total));
                System.err.printf(
                        "\r[%s%s] %.1f of %.1f MB",
                        "#".repeat(filled), " ".repeat(WIDTH - filled), done / 1e6, total / 1e6);
            }
        }

        @Override
        public void close() {
            if (visible) {
                System.err.print("\r\033[K");
            }
        }

        @SuppressWarnings("SystemConsoleNull") // It is null again since Java 25.
        private static boolean errorIsTerminal() {
            try {
                return Files.readSymbolicLink(Path.of("/proc/self/fd/2"))
                        .toString()
                        .matches("/dev/(pts/|tty).*");
            } catch (IOException notLinux) {
                return System.console() != null && System.console().isTerminal();
            }
        }
    }

    static boolean isLetter(byte character) {
        return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z');
    }

    static List<Path> filesUnder(Path folder) throws IOException {
        try (Stream<Path> paths = Files.walk(folder.toRealPath())) {
            return paths.filter(path -> Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS))
                    .toList();
        }
    }

    static void print(Map<String, Long> counts, long shown) {
        System.out.print(counts.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
                .limit(shown)
                .map(entry -> entry.getValue() + " " + entry.getKey() + "\n")
                .collect(Collectors.joining()));
    }

    static void exit(int code, String message) {
        System.err.println(message);
        System.exit(code);
    }
}
