package dev.troupe.internal.home;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The record of a node that runs in the background, kept with its log in a folder of its own.
 *
 * @param host the address that it advertises
 * @param port the first of its ports
 */
public record BackgroundNode(Path folder, ProcessRecord process, String host, int port) {
    public static final String HOST = "127.0.0.1";
    private static final String FILE = "process";

    /** Makes the record of a node on loopback. */
    public BackgroundNode(Path folder, ProcessRecord process, int port) {
        this(folder, process, HOST, port);
    }

    public static Path upFolder() {
        return Home.directory().resolve("up");
    }

    public static Path logIn(Path folder) {
        return folder.resolve("node.log");
    }

    /** Returns nothing if there is no record, or only one that the failure of the machine has cut short. */
    public static Optional<BackgroundNode> read(Path folder) throws IOException {
        List<String> lines;
        try {
            lines = Files.readAllLines(folder.resolve(FILE), StandardCharsets.ISO_8859_1);
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
        return lines.size() >= 2 && lines.get(1).matches("\\d{1,5}")
                ? ProcessRecord.parse(lines.getFirst())
                        .map(process -> new BackgroundNode(
                                folder,
                                process,
                                lines.size() > 2 ? lines.get(2) : HOST,
                                Integer.parseInt(lines.get(1))))
                : Optional.empty();
    }

    public void write() throws IOException {
        AtomicFile.replace(
                folder.resolve(FILE), (process + "\n" + port + "\n" + host + "\n").getBytes(StandardCharsets.UTF_8));
    }

    public void erase() throws IOException {
        Files.deleteIfExists(folder.resolve(FILE));
    }

    public String address() {
        return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }
}
