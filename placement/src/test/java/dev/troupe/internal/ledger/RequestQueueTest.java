package dev.troupe.internal.ledger;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Shape;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RequestQueueTest {
    @Test
    void theNextRequestThatFitsIsTheOneThatASortedListGives() {
        SplittableRandom random = new SplittableRandom(1);
        RequestQueue queue = new RequestQueue();
        List<RequestQueue.Place> all = new ArrayList<>();
        for (int turn = 1; turn <= 1000; turn++) {
            Amounts cpus = new Amounts(Map.of(Amounts.CPU, random.nextLong(100)));
            LeaseDemand demand =
                    new LeaseDemand(new LedgerJob(new JobId(1)), new Shape(cpus, false, JvmProfile.SHARED));
            demand.priority = random.nextInt(-1, 2);
            demand.depth = random.nextInt(3);
            demand.turn = turn;
            all.add(RequestQueue.Place.of(demand));
            queue.add(all.getLast());
            if (random.nextInt(3) == 0) {
                queue.remove(all.remove(random.nextInt(all.size())));
            }

            long free = random.nextLong(100);
            List<RequestQueue.Place> found = Stream.iterate(
                            queue.next(null, free), Objects::nonNull, last -> queue.next(last, free))
                    .toList();
            assertEquals(
                    all.stream()
                            .filter(place -> place.cpus() <= free)
                            .sorted(Comparator.comparing(RequestQueue.Place::request, LeaseGranter.WITHIN_A_JOB))
                            .toList(),
                    found);
        }
    }
}
