package dev.troupe.internal.program;

import dev.troupe.Blob;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Task;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.wire.Payload;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Brings a file into the object store so that it outlasts any node. A large put dies with its last copy, but the driver
 * keeps a copy of a task's function, from which a lost result is made again.
 */
public record DurableUpload(Blob content) implements Task<Blob> {
    /** The driver keeps no copy of a much larger function. */
    private static final long MOST_BYTES = 1000L << 20;

    /** The file is not needed once this returns. */
    public static Ref<Blob> of(Path file, Cluster cluster) throws IOException {
        long size = Files.size(file);
        if (size < Payload.INLINE_BYTES / 2 || size > MOST_BYTES) {
            return cluster.putFile(file);
        }
        try (Arena arena = Arena.ofShared()) {
            return cluster.task()
                    .cpus(0)
                    .named("working_dir")
                    .submit(new DurableUpload(ValueCodec.blobOf(file, arena)));
        }
    }

    @Override
    public Blob call() {
        return content;
    }
}
