package dev.troupe.internal.cli;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.TaskBuilder;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.pmix.PmixHostMain;
import dev.troupe.internal.spawn.AotCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;

/** Does once what a program with an embedded cluster does, from compiling it on, and records a worker too. */
@Command(name = AotCache.EMBEDDED_TRAINING, hidden = true)
final class EmbeddedRehearsalCommand implements Callable<Integer> {
    private static final String PROGRAM = """
            import dev.troupe.*;

            record Sum(String name, long value) {}

            void main() {
                try (var cluster = Cluster.open()) {
                    List<Ref<Sum>> sums = IntStream.range(0, 3)
                            .mapToObj(i -> cluster.submit(() -> new Sum("number " + i, i)))
                            .toList();
                    for (Sum sum : Ref.getAll(sums)) {
                        IO.println("%s is %d".formatted(sum.name(), sum.value()));
                    }
                }
            }
            """;

    @Override
    public Integer call() throws IOException {
        RehearseCommand.endWithParent();
        RehearseCommand.work(Cluster.builder().address(Addresses.LOCAL));
        recordAWorker();
        Path program = Files.writeString(Home.create(Home.directory()).resolve("Rehearsal.java"), PROGRAM);
        String[] run = {"run", "--cluster=local", "--cpus=1", program.toString()};
        // The second finds the program compiled.
        return Main.execute(Main.commandLine(run), run) + Main.execute(Main.commandLine(run), run);
    }

    /** Workers are killed, and a JVM writes its cache only if it exits, so the last task does that. */
    private static void recordAWorker() {
        try (Cluster cluster = Cluster.local(Resources.cpus(1))) {
            TaskBuilder recorded = AotCache.recordingWorker(cluster.task().retries(0));
            Ref<byte[]> large = recorded.submit(() -> new byte[RehearseCommand.LARGE_VALUE_BYTES]);
            Ref<List<Object>> mixed = recorded.submit(
                    bytes -> new ArrayList<>(List.of(bytes.length, "", Map.of(1, 2.0), new BitSet())), large);
            var _ = recorded.submit(list -> Cluster.current().submit(list::size).get(), mixed)
                    .get(RehearseCommand.PATIENCE);
            var _ = Ref.getAll(
                    Stream.generate(() -> recorded.run(() -> {})).limit(1000).toList(), RehearseCommand.PATIENCE);
            var _ = recorded.command(dev.troupe.Command.of("echo")).get(RehearseCommand.PATIENCE);
            var _ = recorded.run(PmixHostMain::rehearse).get(RehearseCommand.PATIENCE);
            var _ = Ref.await(List.of(recorded.run(() -> System.exit(0))), 1, RehearseCommand.PATIENCE);
        }
    }
}
