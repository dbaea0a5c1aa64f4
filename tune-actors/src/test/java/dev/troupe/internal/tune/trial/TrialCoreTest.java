package dev.troupe.internal.tune.trial;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.internal.wire.DesiredTrialState.AttemptCounts;
import dev.troupe.internal.wire.DesiredTrialState.Phase;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.internal.wire.TrialId;
import dev.troupe.internal.wire.TrialUpdate;
import dev.troupe.internal.wire.TrialUpdate.Step;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TrialCoreTest {
    private static final JobId JOB = new JobId(1);
    private static final TrialId ID = new TrialId(JOB, 1, "trial_00000");
    private static final GroupSpec GROUP = group(1);
    private static final AttemptCounts FRESH = new AttemptCounts(0, 0, 0, false);
    private static final AttemptCounts STARTED = new AttemptCounts(1, 0, 0, false);
    private static final ToLedger DROP = new ToLedger.DropGroup(GROUP.address(), Failure.groupClosed(GROUP.address()));

    private TrialCore trial = new TrialCore(ID.record());

    private static GroupSpec group(int number) {
        GroupAddress address = new GroupAddress(new RefId(JOB.value(), 0, number), null, ID);
        return new GroupSpec(address, List.of(Amounts.of(Resources.cpus(1))), Strategy.PACK, 0, JOB);
    }

    private static List<Message> messagesOf(List<Frame> frames) {
        return frames.stream().flatMap(frame -> frame.messages().stream()).toList();
    }

    private List<Message> tell(ToRecord message) {
        return messagesOf(trial.receive(new Frame(JOB, ID.record(), null, 0, 0, List.of(message))));
    }

    /** The trial may fail once. */
    private List<Message> steer(long version, GroupSpec group, Phase phase, AttemptCounts counts) {
        return tell(new ToRecord.Steer(new DesiredTrialState(version, group, phase, counts, 1)));
    }

    private List<Message> ready(GroupSpec group) {
        return tell(new ToRecord.GroupReady(group.address().id()));
    }

    private List<Message> ended(GroupSpec group) {
        return tell(new ToRecord.GroupEnded(group.address().id(), Failure.groupClosed(group.address())));
    }

    private static TrialUpdate.Order orderIn(List<Message> messages) {
        return ((ToJob.Steered) messages.getLast()).order();
    }

    @Test
    void anAttemptStartsOnlyOnceTheGroupIsReserved() {
        List<Message> first = steer(1, GROUP, Phase.WANTED, FRESH);

        assertEquals(new ToLedger.WantGroup(GROUP), first.getFirst());
        assertEquals(Step.WAIT, orderIn(first).step());
        assertEquals(new TrialUpdate.Order(ID, 1, Step.START, STARTED, null), orderIn(ready(GROUP)));
    }

    @Test
    void theNextAttemptWaitsUntilTheGroupIsWholeAgain() {
        steer(1, GROUP, Phase.WANTED, FRESH);
        ready(GROUP);

        assertEquals(Step.WAIT, orderIn(steer(3, GROUP, Phase.LOST, STARTED)).step());
        assertEquals(
                new TrialUpdate.Order(ID, 3, Step.START, new AttemptCounts(2, 0, 1, false), null),
                orderIn(ready(GROUP)));
    }

    @Test
    void aFailureIsChargedOnceThoughItsDesiredStateIsRepeatedOrTheHeadChanges() {
        steer(3, GROUP, Phase.FAILED, STARTED);
        TrialUpdate.Order order = orderIn(ready(GROUP));
        assertEquals(new TrialUpdate.Order(ID, 3, Step.START, new AttemptCounts(2, 1, 0, false), null), order);
        assertEquals(order, orderIn(steer(3, GROUP, Phase.FAILED, STARTED)));

        trial = new TrialCore(ID.record());
        steer(3, GROUP, Phase.FAILED, STARTED);

        assertEquals(order, orderIn(ready(GROUP)));
    }

    @Test
    void aRunningTrialVouchesForItsGroupAfterAHeadChangeAndStartsNothing() {
        assertEquals(List.of(new ToLedger.DropGroup(GROUP.address(), null)), tell(new ToRecord.Audit(GROUP.address())));

        assertEquals(
                new ToLedger.WantGroup(GROUP),
                steer(2, GROUP, Phase.RUNNING, STARTED).getFirst());
        assertEquals(Step.WAIT, orderIn(ready(GROUP)).step());
    }

    @Test
    void theCrashOfASharedJvmIsFreeAndIsolatesTheTrial() {
        assertEquals(
                new AttemptCounts(2, 0, 1, true),
                orderIn(steer(3, GROUP, Phase.SUSPECTED, STARTED)).counts());
    }

    @Test
    void itGivesUpAfterTooManyFailuresOrLossesWithoutWaitingForItsGroup() {
        assertEquals(
                Step.GIVE_UP,
                orderIn(steer(3, GROUP, Phase.FAILED, new AttemptCounts(2, 1, 0, false)))
                        .step());
        assertEquals(
                Step.GIVE_UP,
                orderIn(steer(4, GROUP, Phase.LOST, new AttemptCounts(101, 0, TrialCore.MOST_LOSSES, false)))
                        .step());
    }

    @Test
    void aLateDesiredStateIsIgnored() {
        steer(2, GROUP, Phase.RESTING, STARTED);

        assertEquals(List.of(), steer(1, GROUP, Phase.WANTED, FRESH));
    }

    @Test
    void aRestingTrialDropsItsGroupUntilTheLedgerHasEndedIt() {
        assertEquals(DROP, steer(2, GROUP, Phase.RESTING, STARTED).getFirst());
        assertEquals(List.of(DROP), messagesOf(trial.tick()));

        assertEquals(Step.RELEASED, orderIn(ended(GROUP)).step());
        assertFalse(trial.live());
    }

    @Test
    void wordOfAnEarlierGroupDoesNotTouchTheNext() {
        steer(3, group(2), Phase.WANTED, STARTED);

        assertEquals(List.of(), ready(GROUP));
        assertEquals(List.of(), ended(GROUP));
        assertEquals(List.of(DROP), tell(new ToRecord.Audit(GROUP.address())));
        assertEquals(Step.START, orderIn(ready(group(2))).step());
    }

    @Test
    void aDesiredStateHoldsWhileItIsRepeatedAndLapsesWhenItIsNot() {
        for (int tick = 0; tick < 1000; tick++) {
            steer(1, GROUP, Phase.WANTED, FRESH);
            assertFalse(messagesOf(trial.tick()).contains(DROP));
        }

        assertTrue(Stream.generate(trial::tick)
                .limit(1000)
                .anyMatch(frames -> messagesOf(frames).contains(DROP)));
    }
}
