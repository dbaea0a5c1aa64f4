package dev.troupe.internal.command;

import dev.troupe.internal.cache.TaskKeys;
import dev.troupe.internal.session.NodeLookup;
import dev.troupe.internal.watch.Trace;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Looks for a command's results once its nodes are known, by the files that it used when it last ran. If it has to run, it is watched, and
 * its results are kept for the files that it has used this time.
 */
final class CommandKey {
    private static final int MOST_PARTS = 2 * Trace.MOST_PATHS;

    /** The nodes that run the command. */
    interface Nodes {
        /** Returns the parts for its variables. */
        Map<String, String> environment() throws InterruptedException;

        Map<String, String> digestsOf(Collection<String> parts) throws InterruptedException;

        /** Returns one for each node, once it has run. */
        List<UsedFiles> usedFiles() throws InterruptedException;
    }

    /** The command has been killed, as it cannot run while it is watched. The message follows "as" in a sentence. */
    static final class Hindered extends RuntimeException {
        private static final long serialVersionUID = 1;

        Hindered(String why) {
            super(why);
        }
    }

    private final NodeLookup lookup;
    private final Nodes nodes;
    private final boolean ranked;
    private final Map<String, String> environment;

    /** Throws if the command need not run. */
    CommandKey(NodeLookup lookup, Nodes nodes, boolean ranked) throws InterruptedException {
        this.lookup = lookup;
        this.nodes = nodes;
        this.ranked = ranked;
        environment = nodes.environment();
        lookUp(nodes.digestsOf(lookup.lastParts()));
    }

    private void lookUp(Map<String, String> files) {
        Map<String, String> parts = new TreeMap<>(files);
        parts.putAll(environment);
        parts.put(TaskKeys.WATCHED, "3");
        lookup.lookUp(parts);
    }

    /** Throws {@link Hindered} if it has to run again. */
    void ended(boolean succeeded) throws InterruptedException {
        List<UsedFiles> usedFiles = nodes.usedFiles();
        for (UsedFiles each : usedFiles) {
            if (each.killed()) {
                throw new Hindered(String.valueOf(each.trouble()));
            }
        }
        if (!succeeded) {
            return;
        }
        Set<String> parts = new TreeSet<>();
        usedFiles.forEach(each -> parts.addAll(each.parts()));
        Optional<String> trouble = parts.size() > MOST_PARTS ? Optional.of(Trace.TOO_MANY) : troubleIn(usedFiles);
        if (trouble.isEmpty()) {
            Map<String, String> files = nodes.digestsOf(parts);
            // The digests must be of what it has read.
            trouble = troubleIn(nodes.usedFiles());
            if (trouble.isEmpty()) {
                lookUp(files);
            }
        }
        trouble.ifPresent(lookup::withhold);
    }

    private Optional<String> troubleIn(List<UsedFiles> usedFiles) {
        Set<String> served =
                usedFiles.stream().flatMap(each -> each.served().stream()).collect(Collectors.toSet());
        if (ranked) {
            // Ranks ask the name server for each other.
            served.add(Trace.port(53));
        }
        return usedFiles.stream()
                .flatMap(each -> each.asked().entrySet().stream())
                .filter(server -> !served.contains(server.getKey()))
                .map(server -> "it asks the server at " + server.getValue() + ", whose answer is not known")
                .findFirst()
                .or(() -> usedFiles.stream()
                        .map(UsedFiles::trouble)
                        .filter(Objects::nonNull)
                        .findFirst());
    }
}
