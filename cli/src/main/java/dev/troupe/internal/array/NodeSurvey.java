package dev.troupe.internal.array;

import dev.troupe.internal.cache.EnvironmentKey;
import dev.troupe.internal.command.FolderScan;
import dev.troupe.internal.command.Likeness;
import dev.troupe.internal.command.NamedFolders;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an array's command drew on at some nodes: its programs, their packages, and the files, folders and variables that they name.
 *
 * @param generation is in every item's key, and goes up when a part changes
 * @param nodes for each node's name, digests by what a user would call the thing
 * @param own the parts that items have been seen to make, and so may write again
 */
record NodeSurvey(int generation, Map<String, Map<String, String>> nodes, Set<String> own) {
    static final NodeSurvey NONE = new NodeSurvey(0, Map.of(), Set.of());

    private static final String FILE = "the file ";
    static final Pattern LOG =
            Pattern.compile("(?i).*[/._-](logs?|err)(\\.\\w+)?|.*/logs?/[^/]*|.*/(nohup|slurm-[\\d_]+)\\.out");

    /** In place of a digest, which then says nothing of the results. */
    private static final String IGNORED = "ignored";

    /** In place of a digest: no content is the one that all items saw. */
    private static final String UNSTEADY = "unsteady";

    private interface Difference {
        boolean isIn(String part, @Nullable String before, @Nullable String now);
    }

    /** @param forItemsDue whether a file may have come or gone for the sake of items that have failed or are new */
    Optional<String> changeIn(Map<String, Map<String, String>> now, Predicate<String> forItemsDue) {
        return firstIn(now, (part, before, later) -> counts(part, before, later, forItemsDue.test(part)));
    }

    /** Returns a part that may have changed, or only have a new mode or link. */
    Optional<String> doubtIn(Map<String, Map<String, String>> now) {
        return firstIn(now, (_, before, later) -> Likeness.of(before, later) == Likeness.DOUBTFUL);
    }

    /** Returns a part that has come or changed since this began a run, and that is taken for the items' work for the first time. */
    Optional<String> assumedIn(Map<String, Map<String, String>> now) {
        return firstIn(
                now,
                (part, before, later) -> later != null
                        && isData(part)
                        && Likeness.of(before, later) != Likeness.SAME
                        && !IGNORED.equals(before)
                        && !IGNORED.equals(later)
                        && !LOG.matcher(part).matches()
                        && !(own.contains(part) && part.startsWith(FILE))
                        && mayBeWritten(part, before));
    }

    /** Returns a folder that has too many files for all to be looked at. */
    Optional<String> seenInPart() {
        return partWith(digest -> digest.startsWith(FolderScan.IN_PART));
    }

    /** Nodes may differ, so each is compared with itself. If all are new, each must be like one of the old. */
    private Optional<String> firstIn(Map<String, Map<String, String>> now, Difference difference) {
        boolean allNew = Collections.disjoint(nodes.keySet(), now.keySet());
        for (Map.Entry<String, Map<String, String>> node : now.entrySet()) {
            List<Optional<String>> changes = (allNew
                            ? nodes.values().stream()
                            : Stream.ofNullable(nodes.get(node.getKey())))
                    .map(before -> namesIn(before, node.getValue())
                            .filter(part -> difference.isIn(
                                    part, before.get(part), node.getValue().get(part)))
                            .findFirst())
                    .toList();
            if (!changes.isEmpty() && changes.stream().allMatch(Optional::isPresent)) {
                return changes.getFirst();
            }
        }
        return Optional.empty();
    }

    private static Stream<String> namesIn(Map<String, String> some, Map<String, String> others) {
        return Stream.concat(some.keySet().stream(), others.keySet().stream()).distinct();
    }

    private boolean counts(String part, @Nullable String before, @Nullable String now, boolean itemsDue) {
        if (Likeness.of(before, now) != Likeness.DIFFERENT || IGNORED.equals(before) || IGNORED.equals(now)) {
            return false;
        }
        if (now == null && own.contains(part) && !UNSTEADY.equals(before)) {
            // Items can do without what they have made.
            return false;
        }
        return (before != null && now != null)
                || UNSTEADY.equals(before)
                || EnvironmentKey.isVariable(part)
                || (isData(part)
                        && (!itemsDue
                                || String.valueOf(before == null ? now : before).startsWith(NamedFolders.LISTED)));
    }

    /** Returns the survey that a new run starts from. */
    NodeSurvey next(Map<String, Map<String, String>> now, boolean changed) {
        Set<String> still = new TreeSet<>(own);
        still.removeIf(part -> now.values().stream().noneMatch(parts -> parts.containsKey(part)));
        return new NodeSurvey(generation + (changed ? 1 : 0), now, still);
    }

    /** Returns these findings, in which the files that are accounted for in another way are passed over. */
    static Map<String, Map<String, String>> ignoring(Map<String, Map<String, String>> found, Predicate<String> paths) {
        Map<String, Map<String, String>> rest = new TreeMap<>();
        found.forEach((node, parts) -> {
            Map<String, String> kept = new TreeMap<>(parts);
            kept.replaceAll((part, digest) ->
                    part.startsWith(FILE) && paths.test(part.substring(FILE.length())) ? IGNORED : digest);
            rest.put(node, kept);
        });
        return rest;
    }

    /**
     * Notes what has changed while items ran. A file that they may have made, or a log, is theirs. Any other may have been edited under
     * them, so that their results are of no one version.
     *
     * @param over whether no item runs any more, so that what they have made counts from now on as they left it
     */
    NodeSurvey settled(Map<String, Map<String, String>> after, boolean over) {
        Map<String, Map<String, String>> stable = new TreeMap<>();
        Set<String> theirs = new TreeSet<>(own);
        nodes.forEach((node, parts) -> {
            Map<String, String> later = after.getOrDefault(node, parts);
            Map<String, String> kept = new TreeMap<>(parts);
            namesIn(parts, later)
                    .filter(part -> isData(part) && hasChanged(part, parts.get(part), later.get(part)))
                    .filter(part -> !UNSTEADY.equals(parts.get(part)))
                    .forEach(part -> {
                        boolean written = !later.containsKey(part) || mayBeWritten(part, parts.get(part));
                        kept.put(part, written ? IGNORED : UNSTEADY);
                        if (written && !IGNORED.equals(parts.get(part))) {
                            theirs.add(part);
                        }
                    });
            if (over && after.containsKey(node)) {
                kept.replaceAll((part, digest) -> digest.equals(IGNORED)
                                && theirs.contains(part)
                                && !LOG.matcher(part).matches()
                        ? later.getOrDefault(part, IGNORED)
                        : digest);
            }
            stable.put(node, kept);
        });
        return new NodeSurvey(generation, stable, theirs);
    }

    /** One that is in doubt keeps its digest, and so is in doubt at the next run too. */
    private boolean hasChanged(String part, @Nullable String before, @Nullable String now) {
        return switch (Likeness.of(before, now)) {
            case SAME -> false;
            case DOUBTFUL -> part.startsWith(FILE) && mayBeWritten(part, before);
            case DIFFERENT -> true;
        };
    }

    private boolean mayBeWritten(String part, @Nullable String before) {
        return before == null
                || before.equals(IGNORED)
                || before.endsWith(NamedFolders.EMPTY)
                || own.contains(part)
                || !part.startsWith(FILE)
                || LOG.matcher(part).matches();
    }

    /** Returns a part that was edited while items ran. */
    Optional<String> unsteady() {
        return partWith(UNSTEADY::equals);
    }

    private Optional<String> partWith(Predicate<String> digest) {
        return nodes.values().stream()
                .flatMap(parts -> parts.entrySet().stream())
                .filter(part -> digest.test(part.getValue()))
                .map(Map.Entry::getKey)
                .findFirst();
    }

    /** Returns the paths of the files that are not of an installation. */
    static Set<String> dataFilesIn(Map<String, Map<String, String>> found) {
        return found.values().stream()
                .flatMap(parts -> parts.keySet().stream())
                .filter(part -> isData(part) && part.startsWith(FILE))
                .map(part -> part.substring(FILE.length()))
                .collect(Collectors.toSet());
    }

    private static boolean isData(String part) {
        return (part.startsWith(FILE) || part.startsWith("the folder "))
                && !part.matches(".*/(s?bin|lib(32|64|exec)?)/.*");
    }
}
