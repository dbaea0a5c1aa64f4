package dev.troupe.internal.records;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import java.util.List;
import org.junit.jupiter.api.Test;

class RecordsTest {
    private static final JobId OWNER = new JobId(1);
    private static final JobId OTHER = new JobId(2);
    private static final RefId ACTOR = new RefId(1, 0, 1);
    private static final RefId RIVAL = new RefId(2, 0, 1);
    private static final RecordId NAME = RecordId.ofActor("counter");
    private static final LedgerId LEDGER = new LedgerId(1, new NodeId(1));

    private final ActorRecord record = new ActorRecord(NAME, null);

    private static List<Message> tell(RecordRole<?> role, Address from, ToRecord message) {
        return messagesOf(role.receive(new Frame(from, NAME, null, 0, 0, List.of(message))));
    }

    private static List<Message> messagesOf(List<Frame> frames) {
        return frames.stream().flatMap(frame -> frame.messages().stream()).toList();
    }

    private ActorListing ask(JobId job, long number, ToRecord.Change change) {
        return ((ToJob.Listed)
                        tell(record, job, new ToRecord.Request(number, change)).getLast())
                .listing();
    }

    private static ToRecord.Update update(JobId owner, int incarnation, String death) {
        return new ToRecord.Update(
                new ActorListing(ACTOR, owner, incarnation, 0, null, death),
                death == null ? null : new ToRecord.Move(null, false));
    }

    private static ToRecord.Claim detached(RefId actor, int restarts) {
        ActorOptions options =
                new ActorOptions(new Shape(Amounts.NONE, true, JvmProfile.SHARED), restarts, 0, 1, "counter", true, 0);
        return new ToRecord.Claim(
                actor,
                0,
                HostedActorSpec.of(actor, "counter", options, new byte[1], "App.java", new Code(List.of()), null));
    }

    @Test
    void aNameHasOneActorUntilThatOnesJobEnds() {
        ask(OWNER, 1, new ToRecord.Claim(ACTOR, 0, null));
        assertEquals(ACTOR, ask(OTHER, 1, new ToRecord.Claim(RIVAL, 0, null)).actor());

        tell(record, LEDGER, new ToRecord.JobEnded(OWNER, "it finished"));

        assertFalse(record.live());
        assertEquals(RIVAL, ask(OTHER, 2, new ToRecord.Claim(RIVAL, 0, null)).actor());
    }

    @Test
    void aLateRepeatOfARefusedClaimDoesNotTakeTheName() {
        ask(OWNER, 1, detached(ACTOR, 0));
        ask(OTHER, 1, detached(RIVAL, 0));
        ask(OWNER, 2, new ToRecord.Kill(ACTOR));

        assertEquals(ACTOR, ask(OTHER, 1, detached(RIVAL, 0)).actor());
        assertFalse(record.live());
    }

    @Test
    void aLateRepeatOfAGrantedClaimDoesNotBringAKilledActorBack() {
        ask(OWNER, 1, detached(ACTOR, 0));
        ask(OWNER, 2, new ToRecord.Kill(ACTOR));
        ask(OTHER, 1, detached(RIVAL, 0));
        ask(OTHER, 2, new ToRecord.Kill(RIVAL));

        ask(OWNER, 1, detached(ACTOR, 0));

        assertFalse(record.live());
    }

    @Test
    void aLateUpdateDoesNotReplaceALaterOne() {
        ask(OWNER, 1, new ToRecord.Claim(ACTOR, 0, null));
        ask(OWNER, 3, update(OWNER, 1, null));

        assertEquals(1, ask(OWNER, 2, update(OWNER, 0, null)).incarnation());
    }

    @Test
    void aKillByAnotherJobIsRepeatedUntilTheOwnerKnowsEvenAfterARecovery() {
        ask(OWNER, 1, new ToRecord.Claim(ACTOR, 0, null));
        ask(OTHER, 1, new ToRecord.Kill(ACTOR));

        assertEquals(
                List.of(new ToLedger.Follow(OWNER, List.of(ACTOR))),
                messagesOf(new ActorRecord(NAME, record.state()).tick()));
        ask(OWNER, 2, update(OWNER, 0, "it was killed"));
        assertFalse(record.live());
    }

    @Test
    void aDetachedActorBelongsToTheFirstJobThatReportsAndRestartsAsOftenAsItMay() {
        ask(new JobId(3), 1, detached(ACTOR, 1));
        ask(OWNER, 1, update(OWNER, 0, null));
        assertEquals(OWNER, ask(OTHER, 1, update(OTHER, 0, null)).owner());

        List<Message> requests = tell(record, LEDGER, new ToRecord.JobEnded(OWNER, "its node was lost"));
        assertEquals(
                1,
                assertInstanceOf(ToLedger.Host.class, requests.getFirst())
                        .hosting()
                        .incarnation());
        assertNull(ask(OWNER, 1, update(OWNER, 0, null)).owner());
        ask(OTHER, 2, update(OTHER, 1, null));

        assertEquals("it crashed", ask(OTHER, 3, update(OTHER, 1, "it crashed")).death());
        assertFalse(record.live());
    }

    @Test
    void aJobsRecordStopsItIfItComesBackAfterItsEnd() {
        JobRecord job = new JobRecord(RecordId.of(OWNER), null);
        assertEquals(List.of(new ToLedger.Follow(OWNER, List.of())), tell(job, OWNER, new ToRecord.Running()));
        tell(job, LEDGER, new ToRecord.JobEnded(OWNER, "its driver went away"));

        JobRecord recovered = new JobRecord(RecordId.of(OWNER), job.state());

        assertEquals(List.of(new ToJob.Ended("its driver went away")), tell(recovered, OWNER, new ToRecord.Running()));
        assertFalse(recovered.live());
    }
}
