package dev.troupe.internal.cli;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "stack", description = "Shows the stack of a running task, or of the calls that an actor is running.")
final class StackCommand implements Runnable {
    @Mixin
    private ListingOptions options = new ListingOptions();

    @Parameters(paramLabel = "ID", description = "Its id, as 'troupe list' shows it, or its name.")
    private String subject = "";

    record Stack(String subject, String stack) {}

    @Override
    public void run() {
        switch (QueryClient.inspect(options.cluster(), new Query.Stack(subject))) {
            case QueryResult.Stack stack ->
                options.print(new Stack(stack.subject(), stack.text()), () -> stack.subject() + "\n" + stack.text());
            case QueryResult.Explained explained ->
                throw new CommandException("it is not running: " + explained.sentence());
            case QueryResult found -> throw ExplainCommand.unknown(subject, (QueryResult.Unknown) found);
        }
    }
}
