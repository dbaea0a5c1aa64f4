package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.it.cluster.Jobs.status;
import static dev.troupe.testkit.TestCluster.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.Command;
import dev.troupe.CommandRef;
import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.gang.Gang;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.launch.RankLauncher;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.RankPlacement;
import dev.troupe.testkit.TestCluster;
import java.net.ConnectException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ExecTest {
    /** Ranks that say who they and a child of theirs are, and stay. */
    private static final String STAYERS = "sh -c 'sleep 600 & echo $! >> pids; echo $$ >> pids; wait'";

    @RegisterExtension
    static final TestCluster nodes =
            TestCluster.of(head("head"), node("a").cpus(2).resource("GPU", 2));

    @TempDir
    Path folder;

    private Shell shell;

    @BeforeEach
    void makeShell() {
        shell = new Shell(folder, nodes);
    }

    @Test
    void ranksRunWhereTheirLinesSay() throws Exception {
        Files.writeString(folder.resolve("hosts"), "rank 1=head slot=0\nrank 2=a slot=1\nrank 0=a slot=0\n");

        assertEquals(
                List.of("0 a", "1 head", "2 a"),
                shell.run("troupe exec --hostfile hosts sh -c 'echo $TROUPE_RANK $TROUPE_NODE'")
                        .sortedLines());
    }

    @Test
    void aRankSeesItsOwnGpuWhateverTheLauncherPassesOn() throws Exception {
        assertEquals(
                List.of("0", "1"),
                shell.run(
                                "CUDA_VISIBLE_DEVICES=0,1 troupe exec -n 2 --gpus-per-rank 1 -x 'CUDA*' printenv CUDA_VISIBLE_DEVICES")
                        .sortedLines());
    }

    @Test
    void ranksFillEverySlotAndSeeWhereTheyAre() throws Exception {
        Shell.Ended all = shell.run(
                "B=2 troupe exec -x A=1 -x B sh -c 'echo $TROUPE_RANK/$TROUPE_SIZE $TROUPE_NODE/$TROUPE_LOCAL_RANK $A$B $PWD'");
        assertEquals(
                List.of("0/3 head/0 12 " + folder, "1/3 a/0 12 " + folder, "2/3 a/1 12 " + folder),
                all.sortedLines(),
                all::toString);
        assertEquals("", all.err());

        assertEquals(
                List.of("a 0 /", "a 1 /"),
                shell.run(
                                "troupe exec --gpus-per-rank 1 --wdir / sh -c 'echo $TROUPE_NODE $CUDA_VISIBLE_DEVICES $(pwd)'")
                        .sortedLines());
        assertEquals(
                List.of("0 a", "1 a", "2 a"),
                shell.run("troupe exec -n 3 --map-by node:nolocal:oversubscribe sh -c 'echo $TROUPE_RANK $TROUPE_NODE'")
                        .sortedLines());
    }

    @Test
    void outputComesInWholeLinesAndIsComplete() throws Exception {
        String out = shell.output(
                "troupe exec -n 3 sh -c 'seq 30000 | sed s/^/$TROUPE_RANK-$TROUPE_RANK-/ | dd bs=1001 2>/dev/null'");
        for (String rank : List.of("0-0-", "1-1-", "2-2-")) {
            assertEquals(
                    IntStream.rangeClosed(1, 30_000)
                            .mapToObj(line -> rank + line)
                            .toList(),
                    out.lines().filter(line -> line.startsWith(rank)).toList());
        }
        assertEquals(
                new Shell.Ended(0, "[1,0]<stdout>: out\n[1,0]<stdout>: last\n", "[1,0]<stderr>: err\n"),
                shell.run("troupe exec -n 1 --output TAG sh -c 'echo out; echo err >&2; printf last'"));
    }

    @Test
    void theFirstRankToFailEndsTheRestEvenIfTheyIgnoreSigterm() throws Exception {
        Process exec = shell.start(
                "exec troupe exec -n 3 sh -c 'trap \"\" TERM; echo $$ >> pids; test $TROUPE_RANK = 1 && echo $$ > victim; exec sleep 600'");
        List<ProcessRecord> ranks = shell.awaitProcesses("pids", 3);
        shell.awaitProcesses("victim", 1).getFirst().find().orElseThrow().destroyForcibly();

        assertEquals(
                new Shell.Ended(137, "", "troupe: rank 1 on node a exited with code 137 (signal 9)\n"),
                shell.await(exec));
        assertTrue(ranks.stream().noneMatch(ProcessRecord::isAlive));
    }

    /** prrte#2579, and the endless input of prrte#265. */
    @Test
    void inputGoesThroughASlowRankWholeAndDoesNotOutlastOneThatExits() throws Exception {
        byte[] bytes = new byte[10 << 20];
        new Random(1).nextBytes(bytes);
        Files.write(folder.resolve("in"), bytes);
        shell.output("cat in | troupe exec --host a dd bs=37 > out 2>/dev/null");
        assertArrayEquals(bytes, Files.readAllBytes(folder.resolve("out")));

        assertEquals("y\n", shell.output("yes | troupe exec -n 2 --stdin 1 head -n 1"));
        assertEquals("y\n", shell.output("troupe exec -n 2 yes | head -n 1"));
        assertEquals("0", shell.output("troupe exec -n 1 wc -c <&-").strip());
    }

    /** prrte#265 */
    @Test
    void whatCannotRunIsRefusedAtOnceAndTheNextLaunchRuns() throws Exception {
        for (Map.Entry<String, String> each : Map.of(
                        "-n 4 true", "not enough slots",
                        "--hostfile nowhere true", "nowhere: there is no such file",
                        "--host b true", "no node is called 'b'",
                        "-n 2 no-such-tool", "no program 'no-such-tool'",
                        "-n 1 --wdir /nowhere true", "no folder /nowhere")
                .entrySet()) {
            Shell.Ended ended = shell.run("troupe exec " + each.getKey());
            assertTrue(ended.code() != 0 && ended.err().lines().count() == 1, ended::toString);
            assertMentions(ended.err(), each.getValue());
        }
        assertEquals(
                List.of("a", "head"),
                shell.run("troupe exec -npernode 1 printenv TROUPE_NODE").sortedLines());
    }

    /** prrte#265 */
    @Test
    void fourHundredQuickProgramsEachGiveTheirCode() throws Exception {
        RankPlacement two = new RankPlacement(
                Collections.nCopies(2, Amounts.of(Resources.cpus(1))),
                List.of(),
                Strategy.SPREAD,
                List.of(
                        new RankPlacement.RankSlot(0, Amounts.NONE, Constraints.NONE),
                        new RankPlacement.RankSlot(1, Amounts.NONE, Constraints.NONE)));
        for (int round = 0; round < 400; round++) {
            try (Cluster cluster = nodes.connect(builder -> builder.classPath(List.of()));
                    RankLauncher crew = RankLauncher.gather(cluster, two, 0, false, "rank")) {
                assertTrue(crew.awaitSlots(Duration.ofMinutes(1)));
                Gang.Program program = new Gang.Program(
                        List.of(new Gang.Part(2, List.of(round % 10 == 0 ? "false" : "true"), Map.of(), true)),
                        Set.of(0),
                        1);
                assertEquals(
                        round % 10 == 0 ? 1 : 0,
                        crew.run(
                                        List.of(0, 1),
                                        (_, slot) -> new Gang.Place(slot.node(), "/", null),
                                        program,
                                        (_, _, _) -> {})
                                .code());
            }
        }
    }

    @Test
    void ranksQueueForBusySlotsAndSayWhy() throws Exception {
        Gate gate = Gate.in(folder);
        connect(nodes).task().onNode("a").run(gate::pass);
        await("the task runs", () -> !gate.arrivals().isEmpty());
        assertEquals(
                124, shell.run("troupe exec --host a:2 --timeout 0.3 touch ran").code());

        Process exec = shell.start("exec troupe exec -n 3 touch ran");
        await(
                "the launch says that it waits",
                () -> shell.read("stderr").contains("waiting for 3 bundles with 3 CPU in all"));
        assertFalse(Files.exists(folder.resolve("ran")));
        gate.open();

        assertEquals(0, shell.await(exec).code());
    }

    @Test
    void signalsArePassedOnAndSigtermEndsAllRanks() throws Exception {
        Process exec = shell.start(
                "exec troupe exec -n 2 sh -c 'trap \"echo got\" USR1; echo $$ >> pids; while :; do sleep 0.1; done 2>/dev/null'");
        List<ProcessRecord> ranks = shell.awaitProcesses("pids", 2);
        assertEquals(
                2,
                status(nodes).nodes().stream()
                        .flatMap(node -> node.obligations().stream())
                        .filter(obligation -> obligation.kind() == NodeStatus.Kind.PROCESS)
                        .count());
        new ProcessBuilder("sh", "-c", "kill -s USR1 " + exec.pid()).start().waitFor();
        await("both ranks have the signal", () -> shell.read("stdout").equals("got\ngot\n"));

        exec.destroy();

        assertEquals(143, shell.await(exec).code());
        assertTrue(ranks.stream().noneMatch(ProcessRecord::isAlive));
    }

    @Test
    void ranksAndTheirChildrenEndWithAKilledLauncherOrNode() throws Exception {
        Process killed = shell.start("exec troupe exec -n 3 " + STAYERS);
        List<ProcessRecord> processes = shell.awaitProcesses("pids", 6);
        killed.destroyForcibly().waitFor();
        Shell.awaitEnd(processes);

        Files.delete(folder.resolve("pids"));
        Process exec = shell.start("exec troupe exec -n 3 " + STAYERS);
        processes = shell.awaitProcesses("pids", 6);
        nodes.node("a").kill();

        Shell.Ended ended = shell.await(exec);
        assertEquals(1, ended.code());
        assertMentions(ended.err(), "on node a was lost");
        Shell.awaitEnd(processes);
    }

    @Test
    @Tag("slow")
    void aDrainThatKillsRanksAtItsDeadlineNamesThemAndFails() throws Exception {
        Process exec = shell.start("exec troupe exec -n 3 " + STAYERS);
        List<ProcessRecord> processes = shell.awaitProcesses("pids", 6);

        Shell.Ended drain =
                new Shell(Files.createDirectory(folder.resolve("other")), nodes).run("troupe drain --deadline 1s a");

        assertEquals(1, drain.code(), drain::toString);
        assertMentions(drain.err(), "its drain killed: a rank of job ", "(2 of them)");
        assertEquals(1, shell.await(exec).code());
        Shell.awaitEnd(processes);
        assertEquals(0, nodes.node("a").awaitExit());
    }

    @Test
    void aCommandWhoseRankIsLostWithItsNodeStartsAgainAtNoCharge() throws Exception {
        Cluster cluster = connect(nodes);
        CommandRef command = cluster.task()
                .retries(1)
                .command(Command.of(
                                "sh", "-c", "cd " + folder + "; test -e again && exit; echo $$ >> pids; exec sleep 600")
                        .ranks(3));
        shell.awaitProcesses("pids", 3);
        Files.createFile(folder.resolve("again"));

        nodes.node("a").restart();

        assertEquals(0, command.get().exitCode());
    }

    @Test
    void aStrangerGetsNothingFromThePmiPortWhichEndsWithALaunchThatCarriesOn() throws Exception {
        Files.writeString(folder.resolve("rank"), """
                echo $PMI_PORT > port
                until [ -e go ]; do sleep 0.05; done
                exec 3<>/dev/tcp/${PMI_PORT/://}
                echo "cmd=initack pmiid=$PMI_ID" >&3
                read -r answer <&3
                echo "$answer $TROUPE_JOURNAL_USER ${TROUPE_JOURNAL_PASSWORD-withheld}"
                """);
        Process launch = shell.start(
                "TROUPE_JOURNAL_USER=me TROUPE_JOURNAL_PASSWORD=hush troupe exec -n 1 -x 'TROUPE_JOURNAL*' bash rank");
        TestCluster.await("the rank has started", () -> shell.read("port").endsWith("\n"));
        String[] address = shell.read("port").strip().split(":", 2);
        int port = Integer.parseInt(address[1]);
        assertEquals("127.0.0.1", address[0]);

        try (Socket silent = new Socket(address[0], port);
                Socket stranger = new Socket(address[0], port)) {
            stranger.getOutputStream().write("cmd=abort exitcode=9 pmiid=0\n".getBytes(UTF_8));
            assertEquals(-1, stranger.getInputStream().read());
            Files.createFile(folder.resolve("go"));

            assertEquals(new Shell.Ended(0, "cmd=initack me withheld\n", ""), shell.await(launch));
            assertEquals(-1, silent.getInputStream().read());
        }
        assertThrows(ConnectException.class, () -> new Socket(address[0], port).close());
    }

    @Test
    void severalProgramsShareALaunchAndGetTheLaunchersTuning() throws Exception {
        Files.createDirectory(shell.folder().resolve("sub"));
        String show =
                "sh -c 'echo $PMI_RANK/$PMI_SIZE $A$B$C $OMP_NUM_THREADS$OTHER $OMPI_MCA_btl $(basename $PWD | grep -x sub)'";

        assertEquals(
                List.of("0/3 ab 3 self", "1/3 ac 3 self sub", "2/3 ac 3 self sub"),
                shell.output("OMP_NUM_THREADS=3 OTHER=x troupe exec --mca btl self -genv A a -env B b " + show
                                + " : -n 2 -x C=c --wdir sub " + show)
                        .lines()
                        .sorted()
                        .toList());
    }

    @Test
    void noTwoLaunchesAreBoundToOneCore() throws Exception {
        String cores = "sh -c 'grep Cpus_allowed_list /proc/self/status | cut -f2";
        Files.writeString(shell.folder().resolve("ranks"), "rank 0=a slot=0\n");
        Shell holder = new Shell(Files.createDirectory(shell.folder().resolve("holder")), nodes);
        Process held = holder.start("exec troupe exec --rankfile ../ranks " + cores + "; exec sleep 600'");
        try {
            TestCluster.await("it is bound", () -> holder.read("stdout").endsWith("\n"));
            String other = shell.output("troupe exec --host a --bind-to core " + cores + "'");
            assertTrue(
                    other.matches("\\d+\n")
                            && !List.of(holder.read("stdout").strip().split("[,-]"))
                                    .contains(other.strip()),
                    other);
            assertMentions(shell.run("troupe exec --rankfile ranks true").err(), "another launch is bound");
        } finally {
            held.destroy();
            held.waitFor();
        }
        assertTrue(
                shell.output("troupe exec -n 1 --map-by :PE=2 " + cores + "'").matches("\\d+[,-]\\d+\n"));
    }
}
