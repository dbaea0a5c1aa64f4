package dev.troupe.internal.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.grpc.ProbeResult;
import dev.troupe.internal.grpc.ProbeResult.Description;
import dev.troupe.internal.grpc.ProbeResult.Listed;
import dev.troupe.internal.journal.ClusterIdentity;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Wire;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AdmissionTest {
    private static final ClusterIdentity OWN = new ClusterIdentity("cafe", 2);
    private static final Listed SELF = listed(1, true);
    private static final Listed HEAD = listed(2, true);
    private static final Listed NODE = listed(3, false);

    @Test
    void ofTwoNodesWithOneNameOnlyTheLaterIsRefused() {
        var older = new Admission.Named("a", new HostPort("h", 7410), 2);
        var younger = new Admission.Named("a", new HostPort("h", 7400), 3);
        var likeAnAddress = new Admission.Named("h:7410", new HostPort("h", 7420), 4);
        List<Admission.Named> all = List.of(older, younger, likeAnAddress);

        assertEquals(
                List.of(false, true, true),
                all.stream()
                        .map(each -> Admission.nameInUse(each, all).isPresent())
                        .toList());
    }

    @Test
    void aSoleHeadAsksASilentMemberAgainBeforeItFoundsAgain() {
        Admission admission = admission(1);
        Map<HostPort, ProbeResult> silent = Map.of(NODE.address(), new ProbeResult.Silent());
        assertInstanceOf(Admission.Wait.class, admission.next(OWN, silent));
        assertInstanceOf(Admission.Wait.class, admission.next(OWN, silent));
        assertEquals(new Admission.Found(), admission.next(OWN, silent));
    }

    @Test
    void aHeadNeverFoundsAgainPastAMemberThatAcceptsConnections() {
        Admission admission = admission(1);
        for (int round = 0; round < 100; round++) {
            assertInstanceOf(Admission.Wait.class, admission.next(OWN, Map.of(NODE.address(), new ProbeResult.Busy())));
        }
        assertEquals(new Admission.Found(), admission.next(OWN, Map.of(NODE.address(), new ProbeResult.Absent())));
    }

    @Test
    void aHeadJoinsOnlyThroughItsOwnClusterAndGeneration() {
        Description own = member(NODE, OWN, 1);
        assertEquals(new Admission.Join(own), admission(1).next(OWN, Map.of(NODE.address(), own)));
        for (ClusterIdentity other : List.of(new ClusterIdentity("cafe", 1), new ClusterIdentity("beef", 2))) {
            assertEquals(new Admission.Found(), admission(1).next(OWN, Map.of(NODE.address(), member(NODE, other, 1))));
        }
        assertInstanceOf(
                Admission.Refuse.class, admission(1).next(OWN, Map.of(NODE.address(), member(NODE, OWN.next(), 1))));
    }

    @Test
    void aSoleHeadThatIsBackAtAnotherAddressWaitsUntilTheLastIsMissedButIsRefusedBesideALiveOne() {
        Description unaware = new Description(NODE, OWN, 1, List.of(NODE, HEAD));
        Description alive = new Description(HEAD, OWN, 1, List.of(NODE, HEAD));

        assertInstanceOf(Admission.Wait.class, admission(1).next(OWN, Map.of(NODE.address(), unaware)));
        assertInstanceOf(
                Admission.Refuse.class, admission(1).next(OWN, Map.of(NODE.address(), unaware, HEAD.address(), alive)));
    }

    @Test
    void severalHeadsFoundAgainOnlyThroughTheFirstSeedAndWithAMajorityWaiting() {
        Description self = new Description(SELF, OWN, 3, List.of());
        Map<HostPort, ProbeResult> both =
                Map.of(SELF.address(), self, HEAD.address(), new Description(HEAD, OWN, 3, List.of()));
        assertInstanceOf(Admission.Wait.class, admission(3, SELF, HEAD).next(OWN, Map.of(SELF.address(), self)));
        assertInstanceOf(Admission.Wait.class, admission(3, HEAD, SELF).next(OWN, both));
        assertEquals(new Admission.Found(), admission(3, SELF, HEAD).next(OWN, both));
    }

    @Test
    void aSeedWithOtherCredentialsIsRefusedAndAFormerMembersAddressIsPassedOver() {
        Map<HostPort, ProbeResult> stranger = Map.of(HEAD.address(), new ProbeResult.Stranger());
        assertEquals(
                new Admission.Refuse("refused by " + HEAD.address()),
                admission(0, HEAD).next(null, stranger));
        assertEquals(new Admission.Found(), admission(1).next(OWN, stranger));
    }

    @Test
    void aHeadThatHasDiscoveredTooFewOthersMayJoinButNotFound() {
        MemberSettings three = new MemberSettings(false, true, "", "", 1, List.of(), 3, null, null, null, "heads");
        Admission.Step join = new Admission.Join(member(HEAD, OWN, 3));

        assertInstanceOf(Admission.Wait.class, Admission.amongDiscovered(new Admission.Found(), 1, three));
        assertEquals(new Admission.Found(), Admission.amongDiscovered(new Admission.Found(), 2, three));
        assertEquals(join, Admission.amongDiscovered(join, 1, three));
    }

    @Test
    void aSeedOfAnotherVersionIsRefused() {
        assertEquals(
                new Admission.Refuse(Wire.versionMismatch("the node at " + HEAD.address(), 99)),
                admission(0, HEAD).next(null, Map.of(HEAD.address(), new ProbeResult.OtherVersion(99))));
    }

    @Test
    void onlyAHeadOfTheSameOrALaterGenerationCanDismissAMember() {
        Description self = member(NODE, OWN, 1);
        assertTrue(Admission.dismissal(self, member(HEAD, OWN, 1)).isPresent());
        assertTrue(Admission.dismissal(self, member(HEAD, OWN.next(), 1)).isPresent());
        assertFalse(Admission.dismissal(self, new Description(HEAD, OWN, 1, List.of(HEAD, NODE)))
                .isPresent());
        assertFalse(Admission.dismissal(self, member(HEAD, new ClusterIdentity("cafe", 1), 1))
                .isPresent());
        assertFalse(Admission.dismissal(self, member(listed(4, false), OWN, 1)).isPresent());
    }

    private static Admission admission(int heads, Listed... seeds) {
        return new Admission(
                SELF.node(),
                SELF.address(),
                heads,
                Stream.of(seeds).map(Listed::address).toList(),
                seed -> "refused by " + seed);
    }

    private static Description member(Listed who, ClusterIdentity lineage, int heads) {
        return new Description(who, lineage, heads, List.of(who));
    }

    private static Listed listed(int number, boolean head) {
        return new Listed(new NodeId(number), new HostPort("127.0.0.1", 7400 + 4 * number), head, true, true);
    }
}
