package dev.troupe.internal.wire;

import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;

/**
 * Counts of times, by the first of {@link #BOUNDS_MICROS} that each is within. One more bucket takes the rest.
 *
 * @param counts without the zeros at the end, as most times are short and this is sent often
 */
public record TimeHistogram(List<Long> counts) {
    public static final TimeHistogram NONE = new TimeHistogram(List.of());

    private static final long[] BOUNDS = LongStream.of(
                    1,
                    5,
                    10,
                    25,
                    50,
                    100,
                    250,
                    500,
                    1000,
                    2500,
                    5000,
                    10_000,
                    30_000,
                    60_000,
                    120_000,
                    300_000,
                    600_000,
                    1_800_000,
                    3_600_000,
                    14_400_000)
            .map(ms -> ms * 1000)
            .toArray();

    public static final List<Long> BOUNDS_MICROS = LongStream.of(BOUNDS).boxed().toList();

    /** Counts without allocating. */
    public static final class Recorder {
        private final long[] counts = new long[BOUNDS.length + 1];

        public void record(long micros) {
            int bucket = 0;
            while (bucket < BOUNDS.length && micros > BOUNDS[bucket]) {
                bucket++;
            }
            counts[bucket]++;
        }

        public void add(TimeHistogram other, int sign) {
            for (int bucket = 0; bucket < other.counts.size(); bucket++) {
                counts[bucket] += sign * other.counts.get(bucket);
            }
        }

        public TimeHistogram snapshot() {
            int used = counts.length;
            while (used > 0 && counts[used - 1] == 0) {
                used--;
            }
            Long[] kept = new Long[used];
            for (int bucket = 0; bucket < used; bucket++) {
                kept[bucket] = counts[bucket];
            }
            return new TimeHistogram(List.of(kept));
        }

        public void clear() {
            Arrays.fill(counts, 0);
        }
    }

    public long countIn(int bucket) {
        return bucket < counts.size() ? counts.get(bucket) : 0;
    }
}
