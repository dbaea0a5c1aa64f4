package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.listing.Filter;
import dev.troupe.internal.listing.Listing;
import dev.troupe.internal.listing.ListingKind;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

@Command(
        name = "list",
        description = "Lists what a cluster holds.",
        synopsisSubcommandLabel = "KIND",
        commandListHeading = "Kinds:%n",
        subcommands = {
            ListCommand.OfNodes.class,
            ListCommand.OfJobs.class,
            ListCommand.OfTasks.class,
            ListCommand.OfActors.class,
            ListCommand.OfEntities.class,
            ListCommand.OfGroups.class,
            ListCommand.OfObjects.class,
            ListCommand.OfExperiments.class,
            ListCommand.OfTrials.class,
            ListCommand.OfEvents.class
        })
final class ListCommand {
    @Command(
            name = "nodes",
            description =
                    "Lists nodes: up, draining, unreachable or unhealthy. With --json, also what each and its workers really use.")
    static final class OfNodes extends OfKind {}

    @Command(
            name = "jobs",
            description =
                    "Lists jobs. A submitted one is running, succeeded, failed or stopped; any other is running or ended.")
    static final class OfJobs extends OfKind {}

    @Command(
            name = "tasks",
            description =
                    "Lists unfinished tasks and calls: waiting (for arguments), queued, running or blocked. With --state succeeded or failed, it lists recent ones.")
    static final class OfTasks extends OfKind {}

    @Command(name = "actors", description = "Lists actors: waiting (for arguments), queued, starting or alive.")
    static final class OfActors extends OfKind {}

    @Command(name = "entities", description = "Lists the kinds of entities with their counts: serving, moving or idle.")
    static final class OfEntities extends OfKind {}

    @Command(name = "groups", description = "Lists placement groups: pending, ready or repairing.")
    static final class OfGroups extends OfKind {}

    @Command(
            name = "objects",
            description =
                    "Lists values with their size, where their copies are and who holds them, and each store's totals.")
    static final class OfObjects extends OfKind {}

    @Command(name = "experiments", description = "Lists experiments: running or ended.")
    static final class OfExperiments extends OfKind {}

    @Command(name = "trials", description = "Lists the newest trials and the best of each experiment.")
    static final class OfTrials extends OfKind {}

    @Command(
            name = "events",
            description = "Lists launches, joins, drains and losses of nodes with their reasons, oldest first.")
    static final class OfEvents extends OfKind {}

    abstract static class OfKind implements Callable<Integer> {
        @Mixin
        private ListingOptions options = new ListingOptions();

        @Option(names = "--job", paramLabel = "ID", description = "List only this job's.")
        private @Nullable String job;

        @Option(names = "--state", paramLabel = "STATE", description = "List only those in this state.")
        private @Nullable String state;

        @Spec
        private @Nullable CommandSpec spec;

        @Override
        public Integer call() throws InterruptedException {
            ListingKind kind = ListingKind.valueOf(requireNonNull(spec).name().toUpperCase(Locale.ROOT));
            Filter filter = new Filter(job, state, null, null);
            try {
                filter.check(kind);
                filter = filter.resolve(kind, options.cluster());
            } catch (IllegalArgumentException e) {
                throw new UsageException(String.valueOf(e.getMessage()));
            }
            Listing listing = kind.list(options.cluster(), filter);
            listing.silent()
                    .forEach(who ->
                            System.err.println("troupe: " + who + " did not answer, so the listing is not complete"));
            Map<String, Object> json = new LinkedHashMap<>(Map.of(kind.word(), listing.rows()));
            if (kind == ListingKind.OBJECTS) {
                json.put("stores", listing.stores());
            }
            options.print(json, () -> ListingTables.of(kind, listing));
            return 0;
        }
    }
}
