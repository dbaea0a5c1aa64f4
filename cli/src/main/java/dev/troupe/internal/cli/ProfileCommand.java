package dev.troupe.internal.cli;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.io.Console;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "profile",
        description = "Writes a JFR recording of the JVM of a running task or actor to standard output.",
        footer = {"", "Example:", "  troupe profile scorer > scorer.jfr && jfr view hot-methods scorer.jfr"})
final class ProfileCommand implements Runnable {
    private static final int MOST_SECONDS = 600;

    @Mixin
    private ClusterOption cluster = new ClusterOption();

    @Parameters(paramLabel = "ID", description = "Its id, as 'troupe list' shows it, or its name.")
    private String subject = "";

    @Option(names = "--seconds", paramLabel = "N", description = "How long to record. Default: 10.")
    private int seconds = 10;

    @Override
    public void run() {
        if (seconds < 1 || seconds > MOST_SECONDS) {
            throw new UsageException("--seconds must be from 1 to " + MOST_SECONDS + ", but is " + seconds);
        } else if (Stream.ofNullable(System.console()).anyMatch(Console::isTerminal)) {
            throw new UsageException("A recording is not text; send it to a file, as with > profile.jfr");
        }
        switch (QueryClient.inspect(cluster.addresses(), new Query.Stack(subject, seconds))) {
            case QueryResult.Stack found
            when found.recording().length == 0 ->
                throw new CommandException(
                        found.subject() + " was not recorded. " + found.text().strip());
            case QueryResult.Stack found -> {
                System.out.writeBytes(found.recording());
                if (System.out.checkError()) {
                    throw new CommandException("the recording could not be written");
                }
            }
            case QueryResult.Explained explained ->
                throw new CommandException("it is not running: " + explained.sentence());
            case QueryResult found -> throw ExplainCommand.unknown(subject, (QueryResult.Unknown) found);
        }
    }
}
