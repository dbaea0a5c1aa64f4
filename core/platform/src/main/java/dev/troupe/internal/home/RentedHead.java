package dev.troupe.internal.home;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Optional;

/**
 * The record of a head that {@code troupe up} has started on a cloud's machine. It is there from before anything is rented
 * until all is gone.
 *
 * @param address where this machine reaches it; empty until it is ready
 */
public record RentedHead(String address) {
    private static final String FILE = "rented-head.v1";

    public static Optional<RentedHead> read(Path folder) throws IOException {
        try {
            return Optional.of(
                    new RentedHead(Files.readString(folder.resolve(FILE)).strip()));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    public boolean isReady() {
        return !address.isEmpty();
    }

    public void write(Path folder) throws IOException {
        AtomicFile.replaceSynced(folder.resolve(FILE), (address + "\n").getBytes(UTF_8));
    }

    public static void erase(Path folder) throws IOException {
        Files.deleteIfExists(folder.resolve(FILE));
    }
}
