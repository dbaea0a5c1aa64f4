package dev.troupe.internal.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class TimeHistogramTest {
    @Test
    void aTimeCountsInTheFirstBucketWhoseBoundItIsWithin() {
        TimeHistogram.Recorder times = new TimeHistogram.Recorder();
        LongStream.of(0, 1000, 1001, 5000, 5001).forEach(times::record);
        assertEquals(List.of(2L, 2L, 1L), times.snapshot().counts());

        times.record(Long.MAX_VALUE);
        assertEquals(1, times.snapshot().countIn(TimeHistogram.BOUNDS_MICROS.size()));
        times.clear();
        assertEquals(TimeHistogram.NONE, times.snapshot());
    }
}
