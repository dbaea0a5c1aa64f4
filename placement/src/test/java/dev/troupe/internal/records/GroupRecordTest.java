package dev.troupe.internal.records;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import java.util.List;
import org.junit.jupiter.api.Test;

class GroupRecordTest {
    private static final JobId OWNER = new JobId(1);
    private static final JobId OTHER = new JobId(2);
    private static final GroupSpec CREW = crewOf(OWNER);
    private static final GroupSpec RIVAL = crewOf(OTHER);
    private static final RecordId NAME = CREW.address().record();

    private final GroupRecord record = new GroupRecord(NAME, null);

    private static GroupSpec crewOf(JobId job) {
        return new GroupSpec(
                new GroupAddress(new RefId(job.value(), 0, 1), "crew"),
                List.of(Amounts.of(Resources.cpus(1))),
                Strategy.PACK,
                0,
                null);
    }

    private GroupSpec ask(JobId job, long number, ToRecord.Change change) {
        List<Frame> frames =
                record.receive(new Frame(job, NAME, null, 0, 0, List.of(new ToRecord.Request(number, change))));
        return ((ToJob.Listed) frames.getLast().messages().getFirst()).group();
    }

    @Test
    void aLateRepeatOfARefusedOpenDoesNotTakeTheNameAndIsRefusedAgain() {
        ask(OWNER, 1, new ToRecord.Open(CREW));
        ask(OTHER, 1, new ToRecord.Open(RIVAL));
        ask(OWNER, 2, new ToRecord.Close(CREW.address().id()));

        assertEquals(CREW, ask(OTHER, 1, new ToRecord.Open(RIVAL)));
        assertNull(ask(OWNER, 3, new ToRecord.Look()));
    }

    @Test
    void aLateRepeatOfAGrantedOpenDoesNotBringAClosedGroupBack() {
        ask(OWNER, 1, new ToRecord.Open(CREW));
        ask(OWNER, 2, new ToRecord.Close(CREW.address().id()));
        assertEquals(RIVAL, ask(OTHER, 1, new ToRecord.Open(RIVAL)));
        ask(OTHER, 2, new ToRecord.Close(RIVAL.address().id()));

        ask(OWNER, 1, new ToRecord.Open(CREW));

        assertNull(ask(OTHER, 3, new ToRecord.Look()));
    }

    @Test
    void aCloseIsRepeatedAfterARecoveryUntilALedgerConfirmsIt() {
        ask(OWNER, 1, new ToRecord.Open(CREW));
        ask(OTHER, 1, new ToRecord.Close(CREW.address().id()));
        GroupRecord recovered = new GroupRecord(NAME, record.state());
        Failure closed = Failure.groupClosed(CREW.address());

        assertEquals(
                List.of(new ToLedger.DropGroup(CREW.address(), closed)),
                recovered.tick().getFirst().messages());

        recovered.receive(new Frame(
                new LedgerId(1, new NodeId(1)),
                NAME,
                null,
                0,
                0,
                List.of(new ToRecord.GroupEnded(CREW.address().id(), closed))));
        assertFalse(recovered.live());
    }
}
