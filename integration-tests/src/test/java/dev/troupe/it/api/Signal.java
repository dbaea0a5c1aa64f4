package dev.troupe.it.api;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

/** A flag in a file, by which a test and its tasks wait for each other. Waiting for it lends no CPU. */
record Signal(Path file) {
    static Signal in(Path folder) {
        return new Signal(folder.resolve(UUID.randomUUID().toString()));
    }

    /** Raises it once more, and returns how often it has been raised. */
    long raise() {
        try {
            Files.write(file, new byte[1], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
            return count();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    long count() {
        return file.toFile().length();
    }

    void await() throws InterruptedException {
        await(1);
    }

    void await(int times) throws InterruptedException {
        Eventually.holds(
                file + " is raised",
                () -> count() >= times || Thread.currentThread().isInterrupted());
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
    }

    /** Waits as a task does that ignores interrupts. */
    void awaitStubbornly() {
        Eventually.holds(file + " is raised", () -> !Thread.interrupted() && count() > 0);
    }
}
