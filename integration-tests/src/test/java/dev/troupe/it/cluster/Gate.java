package dev.troupe.it.cluster;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Holds tasks in other processes until the test lets them go, and tells who has come. It lends no CPU, as a ref would. */
record Gate(Path folder) {
    static Gate in(Path parent) {
        try {
            return new Gate(Files.createTempDirectory(parent, "gate"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Notes the caller's node, and waits until the gate is open. */
    void pass() throws InterruptedException {
        sign();
        while (!Files.exists(folder.resolve("open"))) {
            LockSupport.parkNanos(20_000_000);
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
        }
    }

    void sign() {
        append("arrivals", Jobs.here() + "\n");
    }

    void open() {
        append("open", "");
    }

    /** Returns the node of each caller so far. */
    List<String> arrivals() {
        try {
            Path file = folder.resolve("arrivals");
            return Files.exists(file) ? Files.readAllLines(file) : List.of();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void append(String file, String text) {
        try {
            Files.writeString(folder.resolve(file), text, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
