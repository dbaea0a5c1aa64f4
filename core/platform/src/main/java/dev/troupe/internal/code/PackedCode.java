package dev.troupe.internal.code;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.wire.Code;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

public final class PackedCode implements AutoCloseable {
    private static final int MAX_REMEMBERED = 4096;
    private static final Map<Stamp, String> HASHES = new ConcurrentHashMap<>();

    private final Map<String, Path> files = new LinkedHashMap<>();

    /** The entry that each file was made from. */
    private final Map<Path, Path> origins = new HashMap<>();

    private @Nullable Path scratch;

    private record Stamp(Path jar, long size, FileTime modified) {}

    private PackedCode() {}

    /**
     * Hashes the jars, and packs the folders.
     *
     * @throws IllegalArgumentException if a folder has over 100,000 files or 1 GiB
     * @throws UncheckedIOException if an entry cannot be read
     */
    public static PackedCode of(List<Path> entries) {
        PackedCode packed = new PackedCode();
        try {
            entries.forEach(entry -> packed.add(entry.toAbsolutePath().normalize()));
            return packed;
        } catch (RuntimeException | Error e) {
            packed.close();
            throw e;
        }
    }

    public Code code() {
        return new Code(
                files.keySet().stream().<Code.Entry>map(Code.Shipped::new).toList());
    }

    /** Throws {@link IllegalArgumentException} if the hash is not one of {@link #code()}. */
    public Path file(String hash) {
        Path file = files.get(hash);
        if (file == null) {
            throw new IllegalArgumentException("no entry of this class path has the hash " + hash);
        }
        return file;
    }

    /** Says in a line what some entries are, with the largest by name. */
    public String describe(List<String> hashes) {
        List<Path> largest = hashes.stream()
                .map(this::file)
                .sorted(Comparator.comparingLong((Path file) -> file.toFile().length())
                        .reversed())
                .toList();
        return (sizeOf(hashes) >> 20) + " MiB in " + hashes.size() + (hashes.size() == 1 ? " entry" : " entries")
                + " of the class path, the largest being "
                + largest.stream()
                        .limit(3)
                        .map(file -> origins.getOrDefault(file, file) + " ("
                                + (file.toFile().length() >> 20) + " MiB)")
                        .collect(Collectors.joining(", "));
    }

    public long sizeOf(List<String> hashes) {
        return hashes.stream().mapToLong(hash -> file(hash).toFile().length()).sum();
    }

    /** Removes the jars that were made from folders. */
    @Override
    public void close() {
        if (scratch != null) {
            ScratchFolders.delete(scratch);
        }
    }

    private void add(Path entry) {
        try {
            if (Files.isDirectory(entry)) {
                Path jar = newJar();
                FolderJar.pack(entry, jar);
                origins.put(jar, entry);
                files.putIfAbsent(hash(jar), jar);
            } else if (!CredentialsFile.isOne(entry, Files.size(entry))) {
                files.putIfAbsent(rememberedHash(entry), entry);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot ship the class-path entry " + entry + ": " + e, e);
        }
    }

    private Path newJar() throws IOException {
        if (scratch == null) {
            scratch = Files.createTempDirectory(
                    "troupe-code-" + ProcessHandle.current().pid() + "-");
        }
        return scratch.resolve(files.size() + ".jar");
    }

    private static String rememberedHash(Path jar) throws IOException {
        Stamp stamp = new Stamp(jar, Files.size(jar), Files.getLastModifiedTime(jar));
        String hash = HASHES.get(stamp);
        if (hash == null) {
            hash = hash(jar);
            if (HASHES.size() >= MAX_REMEMBERED) {
                HASHES.clear();
            }
            HASHES.put(stamp, hash);
        }
        return hash;
    }

    private static String hash(Path file) throws IOException {
        return HexFormat.of().formatHex(Sha256.of(file));
    }
}
