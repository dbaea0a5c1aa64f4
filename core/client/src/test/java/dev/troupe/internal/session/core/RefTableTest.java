package dev.troupe.internal.session.core;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RefTableTest {
    private final List<FromProcess> sent = new ArrayList<>();
    private final RefTable table = new RefTable() {
        @Override
        protected void send(FromProcess message) {
            sent.add(message);
        }

        @Override
        protected void afterwards(Runnable listener) {
            listener.run();
        }

        @Override
        protected void track(Instance instance) {}
    };

    private static RefId id(int number) {
        return new RefId(1, 0, number);
    }

    private static Payload containing(RefId... refs) {
        return new Payload.Stored(new BlobId(new JobId(1), WorkerId.DRIVER, 1), 100_000, List.of(refs), List.of());
    }

    @Test
    void theRefsInALostValueOutlastItsRebuildAsAnotherThreadMayStillReadIt() {
        RefState outer = table.accept(List.of(id(1))).getFirst();
        Payload lost = containing(id(2), id(3));
        table.resolved(outer.id, lost);

        table.invalidate(outer, lost);
        table.resolved(outer.id, containing(id(3), id(4)));
        assertEquals(List.of(), sent);

        table.drop(outer);
        assertEquals(
                List.of(
                        new FromProcess.Release(id(1), 1),
                        new FromProcess.Release(id(2), 1),
                        new FromProcess.Release(id(3), 2),
                        new FromProcess.Release(id(4), 1)),
                sent);
    }
}
