package dev.troupe.internal.cli;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "explain",
        description = "Says what a task, an actor or a placement group is waiting for, or why a node is kept.")
final class ExplainCommand implements Runnable {
    @Mixin
    private ListingOptions options = new ListingOptions();

    @Parameters(paramLabel = "ID", description = "Its id, as 'troupe list' shows it, or its name.")
    private String subject = "";

    record Explanation(String subject, String explanation) {}

    @Override
    public void run() {
        QueryResult found = QueryClient.inspect(options.cluster(), new Query.Explain(subject));
        if (!(found instanceof QueryResult.Explained explained)) {
            throw unknown(subject, (QueryResult.Unknown) found);
        }
        options.print(new Explanation(explained.subject(), explained.sentence()), () -> explained.sentence() + "\n");
    }

    static CommandException unknown(String subject, QueryResult.Unknown found) {
        String silent = found.silent().isEmpty() ? "" : " (" + String.join(", ", found.silent()) + " did not answer)";
        return new CommandException("nothing on the cluster has the id or name '" + subject + "'" + silent
                + "; it may have ended. See 'troupe list --help'.");
    }
}
