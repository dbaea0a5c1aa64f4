package dev.troupe.internal.gang;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.wire.ProcessCall;
import dev.troupe.internal.wire.ProcessReply;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GangTest {
    private static final byte[] NONE = new byte[0];

    private final Map<Integer, List<ProcessCall>> calls = new TreeMap<>();
    private final StringBuilder printed = new StringBuilder();
    private int inputsWanted;

    private Gang start(Set<Integer> inputTo, String... nodes) {
        Gang gang = new Gang(
                Stream.of(nodes).map(node -> new Gang.Place(node, "/", null)).toList(),
                new Gang.Program(List.of(new Gang.Part(nodes.length, List.of("program"), Map.of(), true)), inputTo, 5),
                new Gang.Effects() {
                    @Override
                    public void call(int rank, ProcessCall call) {
                        calls.computeIfAbsent(rank, _ -> new ArrayList<>()).add(call);
                    }

                    @Override
                    public void output(int rank, boolean error, byte[] bytes) {
                        printed.append(new String(bytes, UTF_8));
                    }

                    @Override
                    public void wantInput() {
                        inputsWanted++;
                    }
                });
        gang.start();
        return gang;
    }

    private <T> List<T> told(int rank, Class<T> type) {
        return calls.get(rank).stream().filter(type::isInstance).map(type::cast).toList();
    }

    private List<String> signals(int rank) {
        return told(rank, ProcessCall.Signal.class).stream()
                .map(ProcessCall.Signal::name)
                .toList();
    }

    private static ProcessReply exit(int code, String lastWords, boolean over) {
        return new ProcessReply.Progress(
                lastWords.getBytes(UTF_8), NONE, NONE, new ProcessReply.Exit(code, null), over);
    }

    @Test
    void aFenceGivesEachNodeTheDataOfAllAndOneThatAnEndedRankMissesEndsTheLaunch() {
        Gang gang = start(Set.of(), "a", "b", "a");
        String fence = "cmd=pmix_data value=%s\ncmd=pmix_fence id=%d\n";
        assertEquals("", pmi(gang, 1, fence.formatted("all;QQ==", 7)));
        assertEquals(
                "cmd=pmix_data value=Qg==,QQ==\ncmd=pmix_answer id=3 rc=0\n",
                pmi(gang, 2, fence.formatted("all;Qg==", 3)));
        assertTrue(told(1, ProcessCall.Pmi.class).getLast().lines().endsWith("Qg==,QQ==\ncmd=pmix_answer id=7 rc=0\n"));

        gang.receive(1, exit(0, "", true), 0);
        assertEquals("cmd=pmix_answer id=4 rc=0\n", pmi(gang, 0, fence.formatted("0,2;", 4)));
        assertEquals(List.of(), signals(0));
        pmi(gang, 0, fence.formatted("0,1;", 5));
        assertEquals(List.of("TERM"), signals(0));
    }

    @Test
    void aRequestForDataWaitsForItsOwnerAndFailsOnceThatHasLeft() {
        Gang gang = start(Set.of(), "a", "b");
        assertEquals("", pmi(gang, 0, "cmd=pmix_get rank=1 id=8\ncmd=pmix_get rank=1 id=9\n"));
        assertTrue(pmi(gang, 1, "cmd=init pmix=1\n").endsWith("cmd=pmix_get id=1\ncmd=pmix_get id=2\n"));
        pmi(gang, 1, "cmd=pmix_data value=QQ==\ncmd=pmix_answer id=1 rc=0\ncmd=finalize\n");

        assertEquals(
                List.of("cmd=pmix_data value=QQ==\ncmd=pmix_answer id=8 rc=0\n", "cmd=pmix_answer id=9 rc=-46\n"),
                told(0, ProcessCall.Pmi.class).stream()
                        .map(ProcessCall.Pmi::lines)
                        .toList());
    }

    /** Sends PMI text, and returns the answers that it gets. */
    private String pmi(Gang gang, int rank, String text) {
        int before = told(rank, ProcessCall.Pmi.class).size();
        gang.receive(rank, new ProcessReply.Progress(NONE, NONE, text.getBytes(UTF_8), null, false), 0);
        return told(rank, ProcessCall.Pmi.class).stream()
                .skip(before)
                .map(ProcessCall.Pmi::lines)
                .collect(Collectors.joining());
    }

    @Test
    void localRanksCountFromZeroOnEachNode() {
        start(Set.of(), "a", "b", "a");

        Map<String, String> env = told(2, ProcessCall.Start.class).getFirst().env();
        assertEquals(
                List.of("2", "3", "1", "a", "2", "3", "2"),
                Stream.of(
                                "TROUPE_RANK",
                                "TROUPE_SIZE",
                                "TROUPE_LOCAL_RANK",
                                "TROUPE_NODE",
                                "PMI_RANK",
                                "PMI_SIZE",
                                "MPI_LOCALNRANKS")
                        .map(env::get)
                        .toList());
    }

    @Test
    void theFirstFailureEndsTheRestAndIsTheResultOnceAllOutputIsIn() {
        Gang gang = start(Set.of(), "a", "a", "b");
        gang.receive(2, exit(5, "", false), 100);
        gang.receive(0, exit(143, "", true), 200);
        gang.tick(100 + Gang.GRACE_MS);
        assertEquals(
                List.of(List.of("TERM"), List.of("TERM", "KILL"), List.of()),
                List.of(signals(0), signals(1), signals(2)));

        gang.receive(1, exit(137, "", true), 3000);
        assertNull(gang.result());
        gang.receive(2, exit(5, "why", true), 3000);

        assertEquals(new Gang.Result(5, "rank 2 on node b exited with code 5", false), gang.result());
        assertEquals("why", printed.toString());
    }

    @Test
    void killedRanksOnASilentNodeAreGivenUpAndItIsNamed() {
        Gang gang = start(Set.of(), "a", "b");
        gang.receive(0, exit(5, "", true), 0);
        assertFalse(gang.isKilled());
        gang.tick(Gang.GRACE_MS);
        assertTrue(gang.isKilled());

        gang.giveUp();

        assertEquals(5, gang.result().code());
        assertTrue(
                gang.result().why().contains("node b does not answer"),
                gang.result().why());
    }

    @Test
    void inputWaitsForItsSlowestReaderAndStopsWithItsLast() {
        Gang gang = start(Set.of(0, 1), "a", "a");
        gang.input(new byte[1]);
        gang.receive(0, new ProcessReply.Taken(true), 0);
        assertEquals(1, inputsWanted);

        gang.receive(1, exit(0, "", true), 0);
        assertEquals(2, inputsWanted);
        gang.input(new byte[1]);
        gang.receive(0, new ProcessReply.Taken(false), 0);

        assertEquals(2, inputsWanted);
        assertEquals(1, told(1, ProcessCall.Write.class).size());
    }

    @Test
    void aRankThatFailsJustBeforeItsPeerIsFoundLostIsNotBlamed() {
        Gang gang = start(Set.of(), "a", "b");
        gang.receive(0, exit(14, "", true), 0);
        gang.lost(1, "its node has gone", 1);

        assertEquals(
                new Gang.Result(
                        1, "rank 1 on node b was lost: its node has gone; rank 0 on node a exited with code 14", true),
                gang.result());
    }

    @Test
    void aNodeThatIsLostAfterItsRankIsOverIsNoFailure() {
        Gang gang = start(Set.of(), "a", "b");
        gang.receive(0, exit(0, "", true), 0);
        gang.lost(0, "node a was lost", 0);
        gang.receive(1, exit(0, "", true), 0);

        assertEquals(new Gang.Result(0, null, false), gang.result());
    }

    @Test
    void ranksExchangeValuesAcrossABarrierInLinesThatComeInPieces() {
        Gang gang = start(Set.of(), "a", "b");
        assertEquals("", pmi(gang, 1, "cmd=ini"));
        assertEquals("cmd=initack\ncmd=set size=2\ncmd=set rank=1\ncmd=set debug=0\n", pmi(gang, 1, "tack pmiid=5\n"));
        assertEquals(
                "cmd=put_result rc=0 msg=success\n",
                pmi(gang, 0, "cmd=put kvsname=x key=card value=a=b\ncmd=barrier_in\n"));
        assertEquals("cmd=barrier_out rc=0\n", pmi(gang, 1, "cmd=barrier_in\n"));

        assertEquals("cmd=get_result rc=0 msg=success value=a=b\n", pmi(gang, 1, "cmd=get kvsname=x key=card\n"));
        assertTrue(pmi(gang, 1, "cmd=get kvsname=x key=other\n").contains("rc=-1"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "| 1 | without calling MPI_Init",
                "cmd=init | 1 | without calling MPI_Finalize",
                "cmd=abort exitcode=9 | 9 | MPI_Abort",
                "cmd=abort exitcode=256 | 1 | MPI_Abort",
                "mcmd=spawn | 1 | 'spawn'"
            })
    void aRankThatLeavesOthersWaitingEndsTheLaunch(String said, int code, String why) {
        Gang gang = start(Set.of(), "a", "b");
        pmi(gang, 0, "cmd=init\n");
        pmi(gang, 1, said == null ? "" : said + "\n");
        gang.receive(1, exit(0, "", true), 0);
        assertEquals(List.of("TERM"), signals(0));
        gang.receive(0, exit(143, "", true), 0);

        assertEquals(code, gang.result().code());
        assertTrue(
                gang.result().why().startsWith("rank 1") && gang.result().why().contains(why),
                gang.result().why());
    }

    @Test
    void aRankThatHasExitedWithoutMpiEndsALaunchWhoseOtherRanksCallItLater() {
        Gang gang = start(Set.of(), "a", "a");
        gang.receive(1, exit(0, "", true), 0);
        assertEquals(List.of(), signals(0));

        pmi(gang, 0, "cmd=init\n");

        assertEquals(List.of("TERM"), signals(0));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a a a | (vector,(0,1,3))",
                "a a b b c c | (vector,(0,3,2))",
                "a b c a b c a | (vector,(0,3,1))",
                "a a a b | (vector,(0,1,3),(1,1,1))",
                "a b c a c a | (vector,(0,3,1),(0,1,1),(2,1,1))"
            })
    void theProcessMappingSaysWhichRanksShareANode(String nodes, String mapping) {
        assertEquals(mapping, PmiServer.mapping(List.of(nodes.split(" "))));
    }
}
