package dev.troupe.internal.benchmarks;

import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.Entities;
import dev.troupe.Ref;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Entities on the nodes of {@link Mesh}, with real syncs in the temporary folder and 512 MiB of heap in each host. */
final class EntityCallRates {
    static final String PIPELINED = "entities_async";
    static final String SINGLE = "entities_sync";
    static final String MILLION = "entities_million";
    static final List<String> WORKLOADS = List.of(PIPELINED, SINGLE, MILLION);

    private static final int KEYS = 1000;
    private static final int STRETCH = 100_000;

    static final class Cell implements Checkpointed<Integer> {
        private int value;

        int set(int next) {
            value = next;
            return value;
        }

        @Override
        public Integer save() {
            return value;
        }

        @Override
        public void restore(Integer saved) {
            value = saved;
        }
    }

    private EntityCallRates() {}

    static void run(Bench bench, Cluster cluster, Options options, Path folder) throws IOException {
        Entities<Cell> cells = cluster.actor().jvmOptions("-Xmx512m").entities("cell", _ -> new Cell());
        IntFunction<Ref<Integer>> set = value -> cells.get("k" + value % KEYS).call(cell -> cell.set(value));

        if (options.only().contains(SINGLE)) {
            bench.report(SINGLE, options.windows().rates(1, set), "ops/s");
            syncs(bench, folder);
        }
        if (options.only().contains(PIPELINED)) {
            bench.report(PIPELINED, options.windows().rates(OneNode.BATCH, set), "ops/s");
        }
        if (options.only().contains(MILLION)) {
            bench.report(
                    MILLION + "_created",
                    byStretch(bench, key -> cells.get("m" + key).call(cell -> cell.set(key))),
                    "ops/s");
            bench.report(
                    MILLION + "_read",
                    byStretch(bench, key -> cells.get("m" + key).read(Cell::save)),
                    "ops/s");
        }
    }

    /** Returns the rate for each tenth of a million keys. */
    private static double[] byStretch(Bench bench, IntFunction<Ref<Integer>> echo) {
        return IntStream.range(0, 10)
                .mapToDouble(stretch -> STRETCH
                        / bench.timed(() -> {
                            for (int first = stretch * STRETCH;
                                    first < (stretch + 1) * STRETCH;
                                    first += OneNode.BATCH) {
                                var _ = new Windows(0, 0, 1).fill(first, OneNode.BATCH, echo);
                            }
                        }))
                .toArray();
    }

    /** The disk's own rate: a small write into a file that has its length already, and a sync. */
    private static void syncs(Bench bench, Path folder) throws IOException {
        try (FileChannel file =
                FileChannel.open(Files.write(folder.resolve("syncs"), new byte[4096]), StandardOpenOption.WRITE)) {
            bench.rate("disk_syncs", () -> {
                try {
                    file.write(ByteBuffer.allocate(100), 0);
                    file.force(false);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
        }
    }
}
