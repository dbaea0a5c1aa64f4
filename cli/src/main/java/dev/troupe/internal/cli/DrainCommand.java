package dev.troupe.internal.cli;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.document.Durations;
import dev.troupe.internal.wire.QueryResult;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "drain",
        description = {
            "Removes a node without losing work, and returns when it has gone.",
            "Its objects and restartable actors move to other nodes. A node that is unreachable is declared down.",
            "If the deadline kills anything, it is named, and the exit code is 1."
        })
final class DrainCommand implements Runnable {
    @Mixin
    private ListingOptions options = new ListingOptions();

    @Option(
            names = "--deadline",
            paramLabel = "TIME",
            converter = Time.class,
            description =
                    "How long running work may go on, such as 90s or 10m. Tasks that are then stopped run again elsewhere. Default: 30s.")
    private Duration deadline = Duration.ofSeconds(30);

    @Parameters(paramLabel = "NODE", description = "Its name, its id or its address.")
    private String node = "";

    static final class Time implements CommandLine.ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            return Durations.parse(text)
                    .orElseThrow(() -> new CommandLine.TypeConversionException(
                            "'" + text + "' is not a time; write it like 500ms, 30s, 10m or 2h"));
        }
    }

    @Override
    public void run() {
        QueryResult.Drained found = QueryClient.drain(options.cluster(), node, deadline);
        String killed = found.killed().stream().map(name -> "\n  " + name).collect(Collectors.joining());
        if (found.refusal() != null) {
            throw new CommandException("node " + node + " is not drained: " + found.refusal()
                    + (killed.isEmpty() ? "" : "\nIts deadline had killed:" + killed));
        }
        options.print(
                killed.isEmpty() ? Map.of("drained", node) : Map.of("drained", node, "killed", found.killed()),
                () -> "drained " + node + "\n");
        if (!killed.isEmpty()) {
            throw new CommandException("node " + node + " has gone, but its drain killed:" + killed);
        }
    }
}
