package dev.troupe.internal.trial;

import static java.util.Objects.requireNonNull;

import dev.troupe.Blob;
import dev.troupe.internal.process.GuardedZip;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** A checkpoint's folder on its way through the object store. Links are followed, as their targets do not travel. */
public final class FolderZip {
    private FolderZip() {}

    /** One file stands for a folder that has only it. */
    public static void pack(Path folder, Path zip) throws IOException {
        boolean single = Files.isRegularFile(folder);
        if (!single && !Files.isDirectory(folder)) {
            throw new IOException(
                    Files.exists(folder) ? "it is not a folder or a file" : "there is no such folder or file");
        }
        try (Stream<Path> walk = Files.walk(folder, FileVisitOption.FOLLOW_LINKS);
                ZipOutputStream out =
                        new ZipOutputStream(new BufferedOutputStream(Files.newOutputStream(zip), 1 << 16))) {
            // Weights hardly shrink, and deflating them would take far longer than sending them.
            out.setLevel(Deflater.NO_COMPRESSION);
            for (Path path : walk.skip(single ? 0 : 1).toList()) {
                boolean isFile = Files.isRegularFile(path);
                if (isFile || Files.isDirectory(path)) {
                    out.putNextEntry(new ZipEntry(
                            (single ? path.getFileName() : folder.relativize(path)) + (isFile ? "" : "/")));
                }
                if (isFile) {
                    Files.copy(path, out);
                }
            }
        } catch (UncheckedIOException e) {
            throw new IOException(e.getCause());
        }
    }

    /** Unpacks into a folder that is empty, and forces each file to the disk if it is to be durable. */
    public static void unpack(Blob zip, Path folder, boolean durable) throws IOException {
        // Nothing is compressed, so the files are smaller than their archive.
        try (GuardedZip in = new GuardedZip(zip.open(), folder, zip.size())) {
            for (ZipEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
                Path path = in.placeOf(entry);
                Files.createDirectories(entry.isDirectory() ? path : requireNonNull(path.getParent()));
                if (!entry.isDirectory()) {
                    write(in, path, durable);
                }
            }
        }
    }

    public static void write(InputStream content, Path file, boolean durable) throws IOException {
        try (FileOutputStream out = new FileOutputStream(file.toFile())) {
            content.transferTo(out);
            if (durable) {
                out.getFD().sync();
            }
        }
    }
}
