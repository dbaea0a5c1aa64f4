package dev.troupe.internal.home;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/** Replaces files so that a reader sees the old content or the new. One that is synced is also whole after a loss of power. */
public final class AtomicFile {
    private AtomicFile() {}

    public interface Content<E extends Exception> {
        void writeTo(FileOutputStream out) throws IOException, E;
    }

    /** For a file with one writer at a time. */
    public static void replace(Path file, byte[] content) throws IOException {
        replace(file, draftOf(file), false, out -> out.write(content));
    }

    /** Likewise, and the content is on the disk before it gets the name. */
    public static void replaceSynced(Path file, byte[] content) throws IOException {
        replace(file, draftOf(file), true, out -> out.write(content));
    }

    /** Writes a draft and renames it, or else deletes it. A draft that exists keeps its permissions, and its room on the disk. */
    public static <E extends Exception> void replace(Path file, Path draft, boolean sync, Content<E> content)
            throws IOException, E {
        try {
            // Unlike a channel, it is not closed by an interrupt.
            try (RandomAccessFile open = new RandomAccessFile(draft.toFile(), "rw")) {
                content.writeTo(new FileOutputStream(open.getFD()));
                open.setLength(open.getFilePointer());
                if (sync) {
                    open.getFD().sync();
                }
            }
            rename(draft, file);
        } catch (Exception e) {
            var _ = draft.toFile().delete();
            throw e;
        }
    }

    /** Returns where a file with one writer is drafted. The next write clears away what a crash has left there. */
    public static Path draftOf(Path file) {
        return file.resolveSibling(file.getFileName() + ".new");
    }

    public static Path rename(Path draft, Path target) throws IOException {
        return Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
    }
}
