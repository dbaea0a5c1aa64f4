package dev.troupe.internal.process;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/**
 * Reads an archive from elsewhere, whose entries must lie inside a folder and have a bounded size in all. An entry that is
 * marked as a link is a plain file here, so in a folder that starts empty no name leads outside.
 */
public final class GuardedZip extends ZipInputStream {
    private final Path root;
    private final long mostBytes;
    private long expandedBytes;

    public GuardedZip(InputStream archive, Path folder, long mostBytes) {
        super(new BufferedInputStream(archive, 1 << 16));
        root = folder.toAbsolutePath().normalize();
        this.mostBytes = mostBytes;
    }

    public Path placeOf(ZipEntry entry) throws IOException {
        try {
            Path place = root.resolve(entry.getName()).normalize();
            if (!place.startsWith(root) || (place.equals(root) && !entry.isDirectory())) {
                throw new IOException("the archive's entry " + entry.getName() + " is not inside its folder");
            }
            return place;
        } catch (InvalidPathException e) {
            throw new IOException("an entry of the archive cannot be a file here: " + e.getMessage(), e);
        }
    }

    /** Counts what comes out, as the sizes that an archive declares may be false. */
    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
        int count = super.read(buffer, offset, length);
        expandedBytes += Math.max(0, count);
        if (expandedBytes > mostBytes) {
            throw new IOException("the archive expands to more than " + mostBytes + " bytes");
        }
        return count;
    }
}
