package dev.troupe.internal.job;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.internal.wire.WorkerId;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a job does when a head cannot write its journal. */
class RecordRequestsTest {
    private final Rig rig = new Rig(0);
    private final GroupAddress group = new GroupAddress(rig.mint(WorkerId.DRIVER), "named");

    private void open() {
        GroupSpec spec = new GroupSpec(group, List.of(Rig.CPU.resources()), Strategy.PACK, 0, null);
        rig.driver(new FromProcess.Ask(1, new JobRequest.OpenGroup(spec)));
    }

    private void refuse(RecordId record, int times) {
        rig.told.clear();
        for (int i = 0; i < times; i++) {
            rig.core.receive(new Frame(record, Rig.JOB, null, 0, 0, List.of(new ToJob.Unwritable("it is full"))), 1);
        }
        rig.pass(1000);
    }

    private <T> List<T> told(Class<T> type) {
        return rig.told.stream()
                .filter(type::isInstance)
                .map(type::cast)
                .distinct()
                .toList();
    }

    @Test
    void aBriefTroubleFailsNothing() {
        open();
        refuse(group.record(), RecordRequests.MOST_REFUSALS - 1);

        assertEquals(List.of(), told(ToProcess.Answer.class));
        assertTrue(told(ToRecord.Request.class).getFirst().change() instanceof ToRecord.Open);
    }

    @Test
    void everyCallerIsToldWhyAndWhatMayHaveBeenWrittenIsUndone() {
        open();
        rig.driver(new FromProcess.Ask(2, new JobRequest.FindGroup("named")));
        refuse(group.record(), RecordRequests.MOST_REFUSALS);

        JobReply why = new JobReply.Unavailable("it is full");
        assertEquals(List.of(new ToProcess.Answer(1, why), new ToProcess.Answer(2, why)), told(ToProcess.Answer.class));
        assertEquals(
                List.of(new ToRecord.Close(group.id())),
                told(ToRecord.Request.class).stream()
                        .map(ToRecord.Request::change)
                        .toList());
    }

    @Test
    void theJobCanStillEnd() {
        open();
        rig.core.finish();
        refuse(group.record(), RecordRequests.MOST_REFUSALS);

        assertEquals(1, told(ToLedger.Finish.class).size());
    }
}
