package dev.troupe.internal.array;

import dev.troupe.internal.command.FolderScan;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Decides whether a change on the nodes makes all of an array's items run again. Where it lets results stand without knowing, it says so. */
final class NodeChanges {
    private static final String TO_RUN_ALL = "give another --results to run all again";

    /** Finds the items' results for a generation of the survey. */
    interface Matching {
        Due match(int generation) throws IOException, InterruptedException;
    }

    /** How many items are left to run, and whether any of them has failed. */
    record Due(long count, boolean failures) {}

    private final ArrayProgram program;
    private final TextSpool items;
    private final ResultsFolder results;
    private final Function<Set<String>, Map<String, Map<String, String>>> look;
    private final Consumer<String> tell;
    private NodeSurvey atStart = NodeSurvey.NONE;

    /** @param look surveys the nodes, preferring those that it is given */
    NodeChanges(
            ArrayProgram program,
            TextSpool items,
            ResultsFolder results,
            Function<Set<String>, Map<String, Map<String, String>>> look,
            Consumer<String> tell) {
        this.program = program;
        this.items = items;
        this.results = results;
        this.look = look;
        this.tell = tell;
    }

    /** @param listing the file that the items were read from */
    void plan(ItemFiles files, @Nullable Path listing, Matching matching) throws IOException, InterruptedException {
        NodeSurvey last = results.survey().orElse(NodeSurvey.NONE);
        Map<String, Map<String, String>> parts =
                lessItems(look.apply(last.nodes().keySet()), files, listing);
        Optional<String> doubt = last.doubtIn(parts);
        Optional<String> change =
                last.changeIn(parts, _ -> true).or(() -> doubt.filter(_ -> !results.hasEditsInPlace()));
        boolean anyStand = false;
        if (change.isEmpty()) {
            Due due = matching.match(last.generation());
            change = last.changeIn(parts, part -> due.failures || (due.count > 0 && !files.isNamedForAll(part)));
            anyStand = due.count < items.size();
        }
        atStart = last.next(parts, change.isPresent());
        results.keep(atStart);
        if (change.isPresent()) {
            tell.accept("every item runs again, as " + change.get() + " has changed");
            var _ = matching.match(atStart.generation());
        } else if (anyStand) {
            doubt.ifPresent(part -> tell.accept(
                    part + " may have changed, though its size and time have not. Items edit files in place,"
                            + " so they do not run again for that; if its content is new, " + TO_RUN_ALL));
            last.changeIn(parts, _ -> false)
                    .ifPresent(part -> tell.accept(
                            part + " has come or gone, which is taken to be for the items that have failed or are new;"
                                    + " if it matters to the others, " + TO_RUN_ALL));
            atStart.seenInPart()
                    .ifPresent(part -> tell.accept(part + " has over " + FolderScan.MOST_FILES
                            + " files, and a change to the rest is not seen; after one, " + TO_RUN_ALL));
        }
    }

    /** The items' list, their files and their results may lie in a folder that the command names, but concern only single items. */
    private Map<String, Map<String, String>> lessItems(
            Map<String, Map<String, String>> found, ItemFiles files, @Nullable Path listing)
            throws IOException, InterruptedException {
        Set<String> all = NodeSurvey.dataFilesIn(found);
        Set<String> common = new HashSet<>(all);
        if (!common.isEmpty()) {
            ItemSources.forEach(
                    items.file(),
                    (number, text) -> files.pathsOf(number, text).stream()
                            .filter(file -> !files.isNamedForAll(file))
                            .forEach(common::remove));
        }
        if (listing != null && !files.common().contains(listing.toAbsolutePath().toFile())) {
            common.remove(listing.toAbsolutePath().normalize().toString());
        }
        return NodeSurvey.ignoring(
                found, file -> (all.contains(file) && !common.contains(file)) || results.owns(Path.of(file)));
    }

    /** @param over whether all items have ended, so that a later change is not theirs */
    void settle(boolean over) throws IOException, InterruptedException {
        NodeSurvey before = results.survey().orElseThrow();
        Map<String, Map<String, String>> found = look.apply(before.nodes().keySet());
        NodeSurvey after = before.settled(found, over);
        results.keep(after);
        Optional<String> edited = before.unsteady().isPresent()
                ? Optional.empty()
                : after.unsteady().or(() -> after.doubtIn(found).filter(_ -> over && !results.hasEditsInPlace()));
        edited.ifPresent(part ->
                tell.accept(part + " has changed while items ran, so the same command will run them all again"));
        if (!over) {
            return;
        }
        if (results.hasEditsInPlace()) {
            after.doubtIn(found)
                    .ifPresent(part ->
                            tell.accept(part + " may have changed while items ran, though its size and time have not;"
                                    + " if its content is new, " + TO_RUN_ALL));
        }
        // The second look goes through all the items.
        if (atStart.assumedIn(NodeSurvey.ignoring(found, file -> results.owns(Path.of(file))))
                .isPresent()) {
            atStart.assumedIn(lessItems(found, new ItemFiles(program), null))
                    .ifPresent(part -> tell.accept(
                            part + " came or changed while items ran, and such changes are taken for their work;"
                                    + " if one was to their input, " + TO_RUN_ALL));
        }
    }
}
