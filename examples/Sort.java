// Sorts random 64-bit keys across the cluster, and verifies their order, their count and a checksum.
//
//   troupe run examples/Sort.java [MEGABYTES [PARTITIONS]]
//
// The data may be larger than the cluster's memory: the stores spill it, and a task holds only about two partitions.
// Every input comes from a seed, so whatever is lost with a node is made again by running its task again.

import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

public final class Sort {
    private static final int DEFAULT_PARTITION_MEGABYTES = 32;
    private static final int MAX_PARTITION_MEGABYTES = 4000;

    /** The shuffle makes the square of this many objects. */
    private static final int MAX_PARTITIONS = 1000;

    public static void main(String[] args) {
        if (args.length > 2 || !Stream.of(args).allMatch(arg -> arg.matches("[1-9]\\d{0,8}"))) {
            exit(2, "usage: Sort [MEGABYTES [PARTITIONS]], both whole numbers from 1");
        }
        long megabytes = args.length > 0 ? Long.parseLong(args[0]) : 256;
        int partitions = args.length > 1
                ? Integer.parseInt(args[1])
                : Math.clamp(megabytes / DEFAULT_PARTITION_MEGABYTES, 4, MAX_PARTITIONS);
        if (partitions > MAX_PARTITIONS || megabytes / partitions > MAX_PARTITION_MEGABYTES) {
            exit(
                    2,
                    "Sort: use at most " + MAX_PARTITIONS + " partitions, of at most " + MAX_PARTITION_MEGABYTES
                            + " MB each");
        }
        Input input = new Input(megabytes * 1_000_000 / Long.BYTES, partitions);

        Summary expected;
        Summary found;
        try (Cluster cluster = Cluster.open()) {
            List<Ref<Summary>> inputs = IntStream.range(0, partitions)
                    .mapToObj(i -> cluster.submit(() -> Summary.of(input.keys(i).toArray())))
                    .toList();
            expected = Ref.getAll(inputs).stream().reduce(Summary.EMPTY, Summary::followedBy);
            found = summarize(cluster, sort(cluster, input));
        }
        if (!found.ordered() || found.count() != input.count() || found.checksum() != expected.checksum()) {
            exit(1, "Sort: the output is wrong: " + found + " from the input " + expected);
        }
        System.out.printf(
                "sorted and verified %d keys (%d MB) in %d partitions, checksum %016x%n",
                found.count(), megabytes, partitions, found.checksum());
    }

    /** Returns the sorted partitions, in order, without waiting for them. */
    static List<Ref<long[]>> sort(Cluster cluster, Input input) {
        // Each piece gets a ref of its own, so a sorting task fetches only the pieces of its own range.
        List<List<Ref<long[]>>> pieces = IntStream.range(0, input.partitions())
                .mapToObj(i -> cluster.<long[]>submitMany(input.partitions(), () -> input.splitByRange(i)))
                .toList();

        List<Ref<long[]>> sorted = new ArrayList<>();
        for (int range = 0; range < input.partitions(); range++) {
            List<Ref<long[]>> column = new ArrayList<>();
            for (List<Ref<long[]>> row : pieces) {
                column.add(row.get(range));
            }
            Ref<List<long[]>> gathered = Ref.all(column);
            sorted.add(cluster.submit(Sort::sortTogether, gathered));
            // Now only that task holds the pieces, so they are freed as soon as it is done.
            gathered.release();
            column.forEach(Ref::release);
        }
        return sorted;
    }

    /** Reads each partition where it is, and lets it go. */
    static Summary summarize(Cluster cluster, List<Ref<long[]>> partitions) {
        List<Ref<Summary>> summaries = partitions.stream()
                .map(keys -> cluster.submit(Summary::of, keys))
                .toList();
        partitions.forEach(Ref::release);
        int done = 0;
        for (Ref<Summary> summary : Ref.asCompleted(summaries)) {
            System.err.printf(
                    "partition %d of %d: %d keys%n",
                    ++done, summaries.size(), summary.get().count());
        }
        return Ref.getAll(summaries).stream().reduce(Summary.EMPTY, Summary::followedBy);
    }

    static long[] sortTogether(List<long[]> pieces) {
        long[] keys = new long[pieces.stream().mapToInt(piece -> piece.length).sum()];
        int filled = 0;
        for (long[] piece : pieces) {
            System.arraycopy(piece, 0, keys, filled, piece.length);
            filled += piece.length;
        }
        Arrays.sort(keys);
        return keys;
    }

    /** The keys to sort, which are spread evenly over the numbers that are not negative. */
    record Input(long count, int partitions) {
        LongStream keys(int partition) {
            long size = count / partitions + (partition < count % partitions ? 1 : 0);
            return new SplittableRandom(partition).longs(size).map(key -> key >>> 1);
        }

        List<long[]> splitByRange(int partition) {
            List<LongStream.Builder> ranges =
                    Stream.generate(LongStream::builder).limit(partitions).toList();
            keys(partition)
                    .forEach(key -> ranges.get((int) Math.multiplyHigh(key, 2L * partitions))
                            .add(key));
            return ranges.stream().map(range -> range.build().toArray()).toList();
        }
    }

    /** What is known of a run of keys. The checksum does not depend on their order. */
    record Summary(long count, long checksum, boolean ordered, long first, long last) {
        static final Summary EMPTY = new Summary(0, 0, true, 0, 0);

        static Summary of(long[] keys) {
            long checksum = 0;
            boolean ordered = true;
            for (int i = 0; i < keys.length; i++) {
                checksum += keys[i] * (Long.rotateLeft(keys[i], 31) | 1);
                ordered &= i == 0 || keys[i - 1] <= keys[i];
            }
            return keys.length == 0
                    ? EMPTY
                    : new Summary(keys.length, checksum, ordered, keys[0], keys[keys.length - 1]);
        }

        Summary followedBy(Summary next) {
            if (count == 0 || next.count == 0) {
                return count == 0 ? next : this;
            }
            return new Summary(
                    count + next.count,
                    checksum + next.checksum,
                    ordered && next.ordered && last <= next.first,
                    first,
                    next.last);
        }
    }

    static void exit(int code, String message) {
        System.err.println(message);
        System.exit(code);
    }
}
