package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;

/** A folder of 50 MB of real text, and its words as the shell's tools count them. */
record Corpus(Path folder, String counts) {
    private static final long BYTES = 50_000_000;
    private static final String PIPELINE = """
            export LC_ALL=C
            cat "$1"/* | tr -cs A-Za-z '\\n' | tr A-Z a-z | grep . | sort | uniq -c | sort -k1,1nr -k2 | sed 's/^ *//'
            """;

    /** Takes the JDK's sources, or where they are not installed, Troupe's own several times over. */
    static Corpus in(Path folder) throws IOException, InterruptedException {
        Path zip = Path.of(System.getProperty("java.home"), "lib", "src.zip");
        if (Files.exists(zip)) {
            try (FileSystem sources = FileSystems.newFileSystem(zip)) {
                fill(folder, sources.getPath("/"));
            }
        } else {
            fill(folder, Program.CHECKOUT.resolve("client/src"));
        }
        Process tools = new ProcessBuilder("sh", "-c", PIPELINE, "sh", folder.toString()).start();
        try (var output = tools.getInputStream()) {
            String counts = new String(output.readAllBytes(), StandardCharsets.US_ASCII);
            assertEquals(0, tools.waitFor());
            Jobs.assertMentions(counts, " the\n");
            return new Corpus(folder, counts);
        }
    }

    private static void fill(Path folder, Path sources) throws IOException {
        List<Path> files;
        try (Stream<Path> all = Files.walk(sources)) {
            files = all.filter(file -> file.toString().endsWith(".java"))
                    .sorted()
                    .toList();
        }
        long bytes = 0;
        for (int i = 0; bytes < BYTES; i++) {
            byte[] text = Files.readAllBytes(files.get(i % files.size()));
            try (var out = Files.newOutputStream(
                    folder.resolve(i % 100 + ".txt"), StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
                out.write(text);
                out.write('\n');
            }
            bytes += text.length;
        }
    }
}
