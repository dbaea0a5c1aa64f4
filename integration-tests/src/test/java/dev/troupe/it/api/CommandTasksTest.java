package dev.troupe.it.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.Blob;
import dev.troupe.Command;
import dev.troupe.CommandFailedException;
import dev.troupe.CommandRef;
import dev.troupe.CommandResult;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.Task;
import dev.troupe.TaskBuilder;
import dev.troupe.UnschedulableException;
import dev.troupe.WorkerLostException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CommandTasksTest extends OnEmbeddedCluster {
    private static Command sh(String script) {
        return Command.of("sh", "-c", script);
    }

    private static String text(Ref<Blob> file) throws IOException {
        try (InputStream in = file.get().open()) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private static long pidIn(Path file) throws IOException {
        Eventually.holds("the command has started", () -> file.toFile().length() > 0);
        return Long.parseLong(Files.readString(file).strip());
    }

    @Test
    void filesFlowFromStepToStepAndTheFolderGoes() throws IOException {
        Ref<Blob> words = cluster().putFile(Files.writeString(folder.resolve("words"), "b\na\nb\n".repeat(100_000)));
        CommandRef sorted = cluster()
                .command(Command.of("sort", "in/words").input("in/words", words).stdoutTo("sorted"));
        CommandRef counted = cluster()
                .command(sh("uniq -c sorted | tr -d ' ' > out/counts; pwd; echo note >&2")
                        .input("sorted", sorted.file("sorted"))
                        .output("out/counts"));

        assertEquals("100000a\n200000b\n", text(counted.file("out/counts")));
        assertEquals("note\n", counted.get().stderr());
        assertFalse(Files.exists(Path.of(counted.get().stdout().strip())));
        assertEquals(
                16L,
                cluster().submit(() -> counted.file("out/counts").get().size()).get());
        assertEquals("", cluster().submit(CommandResult::stdout, sorted).get());
    }

    @Test
    void argumentsReachTheProgramWithNoShellAndTaskOptionsApply() {
        assertEquals(
                "$HOME * ;\n",
                cluster().command(Command.of("echo", "$HOME", "*", ";")).get().stdout());
        assertEquals(
                "7 0\n",
                cluster()
                        .task()
                        .env("N", "7")
                        .gpus(2)
                        .command(sh("echo $N ${CUDA_VISIBLE_DEVICES%,*}"))
                        .get()
                        .stdout());
    }

    @Test
    void outputIsWholeAndInOrderWheneverItComesAndNoDescriptorIsLeft() {
        Map<String, String> printed = Map.of(
                "printf a", "a",
                "printf a; sleep 0.1; printf b", "ab",
                "printf a; exec >&- 2>&-; sleep 0.1", "a",
                "printf %65535s; printf ab", " ".repeat(65535) + "ab",
                "printf %200000s a", " ".repeat(199_999) + "a");
        TaskBuilder own = cluster().task().jvmOptions("-Dtests.descriptors");
        Task<Long> descriptors = () -> {
            try (Stream<Path> open = Files.list(Path.of("/proc/self/fd"))) {
                return open.filter(
                                each -> each.toFile().exists() && !each.toFile().isFile())
                        .count();
            }
        };
        long before = own.submit(descriptors).get();

        for (int round = 0; round < 5; round++) {
            printed.forEach((script, text) ->
                    assertEquals(text, own.command(sh(script)).get().stdout(), script));
        }

        Eventually.holds(
                "its descriptors are closed", () -> own.submit(descriptors).get() < before + 10);
    }

    @Test
    void aFailureHasTheCodeAndTheEndOfStandardErrorAndFailsWhatDependsOnIt() {
        CommandRef failing = cluster().command(sh("seq 100000 >&2; exit 3").output("never"));
        CommandRef next = cluster().command(Command.of("true").input("in", failing.file("never")));

        CommandFailedException failure = assertThrows(CommandFailedException.class, next::get);
        assertEquals(3, failure.exitCode());
        assertMentions(failure, "exited with code 3", "99999\n100000", "CommandTasksTest.java");
        assertEquals(8192, failure.stderr().length());
    }

    @Test
    void aMissingProgramOrOutputIsNamed() {
        assertMentions(
                assertThrows(CommandFailedException.class, cluster().command(Command.of("no-such-tool"))::get),
                "no program 'no-such-tool'");
        assertMentions(
                assertThrows(
                        CommandFailedException.class,
                        cluster().command(Command.of("true").output("plot.png"))::get),
                "did not write its output 'plot.png'");
        assertMentions(
                assertThrows(
                        IllegalArgumentException.class, () -> Command.of("true").output("../up")),
                "../up");
        assertThrows(
                IllegalArgumentException.class,
                () -> Command.of("true").output("a").stdoutTo("./a"));
        assertThrows(
                IllegalArgumentException.class,
                () -> cluster().command(Command.of("true")).file("other"));
    }

    @Test
    void aFailedCommandIsRetriedOnlyIfAsked() {
        Command secondTime =
                sh("echo >> " + folder.resolve("tries") + "; test $(wc -l < " + folder.resolve("tries") + ") = 3");

        assertThrows(CommandFailedException.class, cluster().command(secondTime)::get);
        assertEquals(
                0,
                cluster()
                        .task()
                        .retryOn(CommandFailedException.class)
                        .command(secondTime)
                        .get()
                        .exitCode());
    }

    @Test
    void whatACommandLeavesRunningEndsWithItOrWithItsCancellation() throws IOException {
        Path left = folder.resolve("left");
        cluster().command(sh("sleep 600 & echo $! > " + left)).get();
        Eventually.hasExited(pidIn(left));

        Path orphan = folder.resolve("orphan");
        CommandRef cancelled = cluster().command(sh("(sleep 600 & echo $! > " + orphan + "); sleep 600"));
        long pid = pidIn(orphan);
        cancelled.cancel();
        Eventually.hasExited(pid);
    }

    @Test
    void aCommandAndItsRanksEndWithTheirKilledWorker() throws IOException {
        Path plain = folder.resolve("plain");
        Path rank = folder.resolve("rank");
        long worker = cluster().submit(OnEmbeddedCluster::pid).get();
        TaskBuilder once = cluster().task().retries(0);
        List<CommandRef> commands = List.of(
                once.command(sh("echo $$ > " + plain + "; exec sleep 600")),
                once.command(sh("echo $$ > " + rank + "; exec sleep 600").ranks(1)));
        List<Long> pids = List.of(pidIn(plain), pidIn(rank));

        ProcessHandle.of(worker).orElseThrow().destroyForcibly();

        pids.forEach(Eventually::hasExited);
        commands.forEach(command -> assertThrows(WorkerLostException.class, command::get));
    }

    @Test
    void commandsWithRanksTakeTurnsInAGroupAndOneThatCannotFitItIsRefused() {
        try (PlacementGroup group = cluster().group().bundle(Resources.cpus(2)).reserve()) {
            TaskBuilder inside = cluster().task().cpus(0.5).in(group);
            List<CommandRef> commands = Stream.generate(
                            () -> inside.command(Command.of("printf", "x").ranks(4)))
                    .limit(4)
                    .toList();

            Ref.getAll(commands).forEach(result -> assertEquals("x\nx\nx\nx", result.stdout()));
            assertMentions(
                    assertThrows(
                            UnschedulableException.class,
                            inside.command(Command.of("true").ranks(5))::get),
                    "has room for 4");
        }
    }

    @Test
    void ranksGetTheInputsAndTheFirstToFailGivesTheCode() throws IOException {
        Ref<Blob> input = cluster().putFile(Files.writeString(folder.resolve("in"), "of"));
        CommandRef ranks = cluster()
                .task()
                .cpus(0.5)
                .command(sh("echo $TROUPE_RANK $(cat in) $TROUPE_SIZE; touch out")
                        .input("in", input)
                        .output("out")
                        .ranks(3));
        assertEquals(
                List.of("0 of 3", "1 of 3", "2 of 3"),
                ranks.get().stdout().lines().sorted().toList());
        assertEquals(0, ranks.file("out").get().size());

        CommandRef failing = cluster()
                .command(sh("test $TROUPE_RANK = 1 && echo bad >&2 && exit 9; exec sleep 600")
                        .ranks(2));
        assertMentions(assertThrows(CommandFailedException.class, failing::get), "rank 1", "code 9", "bad");
        assertThrows(
                UnschedulableException.class,
                cluster().command(Command.of("true").ranks(3))::get);
    }
}
