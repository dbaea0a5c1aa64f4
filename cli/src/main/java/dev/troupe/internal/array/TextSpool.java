package dev.troupe.internal.array;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A list of texts in a file, so that a long one takes no memory. */
public final class TextSpool implements AutoCloseable {
    private final Path file;
    private final DataOutputStream out;
    private long size;

    /** Goes through a spool's file from its start. */
    static final class Cursor implements AutoCloseable {
        private final DataInputStream in;

        Cursor(Path file) throws IOException {
            in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)));
        }

        boolean hasNext() throws IOException {
            // Unlike available(), this asks the system nothing.
            in.mark(1);
            boolean more = in.read() >= 0;
            in.reset();
            return more;
        }

        String next() throws IOException {
            return in.readUTF();
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }

    public TextSpool() throws IOException {
        file = Files.createTempFile("troupe-items", "");
        out = new DataOutputStream(new BufferedOutputStream(new FileOutputStream(file.toFile())));
    }

    void add(String text) throws IOException {
        out.writeUTF(text);
        size++;
    }

    public long size() {
        return size;
    }

    /** Returns the file, with all that has been added. */
    public Path file() throws IOException {
        out.flush();
        return file;
    }

    Cursor read() throws IOException {
        return new Cursor(file());
    }

    @Override
    public void close() throws IOException {
        try (out) {
            Files.deleteIfExists(file);
        }
    }
}
