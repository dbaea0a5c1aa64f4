package dev.troupe.internal.command;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Task;
import dev.troupe.internal.cache.CacheKeys;
import dev.troupe.internal.launch.RankLauncher;
import dev.troupe.internal.watch.Trace;
import dev.troupe.internal.wire.ProcessReply;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** Asks the nodes of a command's ranks for the parts of its key, by a task on each. */
record RankedNodes(RankLauncher launcher, List<String> argv, Map<String, String> env) implements CommandKey.Nodes {
    @Override
    public Map<String, String> environment() throws InterruptedException {
        return merge(askEach(folders -> new Variables(argv, folders.getFirst(), env)));
    }

    @Override
    public Map<String, String> digestsOf(Collection<String> parts) throws InterruptedException {
        return parts.isEmpty() ? Map.of() : merge(askEach(_ -> new Digests(List.copyOf(parts))));
    }

    @Override
    public List<UsedFiles> usedFiles() throws InterruptedException {
        return askEach(Traces::new);
    }

    /** The question takes the folders of a node's ranks, of which they all run in the first. */
    private <T> List<T> askEach(Function<List<String>, Task<T>> question) throws InterruptedException {
        Map<String, List<String>> folders = new LinkedHashMap<>();
        for (ProcessReply.Located place : launcher.places()) {
            folders.computeIfAbsent(place.node(), _ -> new ArrayList<>()).add(place.folder());
        }
        List<Ref<T>> asked = new ArrayList<>();
        folders.forEach((node, each) ->
                asked.add(RankedAttempt.on(Cluster.current(), node).submit(question.apply(each))));
        List<T> answers = new ArrayList<>();
        for (Ref<T> each : asked) {
            answers.add(launcher.await(each));
        }
        return answers;
    }

    /** Where the nodes differ in a part, it stands for all their values, in the order of the ranks. */
    private static Map<String, String> merge(List<Map<String, String>> answers) {
        Set<Map<String, String>> distinct = new LinkedHashSet<>(answers);
        Map<String, String> parts = new TreeMap<>();
        distinct.forEach(node -> node.keySet()
                .forEach(name -> parts.computeIfAbsent(
                        name,
                        _ -> CacheKeys.of(distinct.stream()
                                .map(other -> other.getOrDefault(name, ""))
                                .toList()))));
        return parts;
    }

    /** A rank inherits its node's environment, as the worker that runs this does. */
    private record Variables(List<String> argv, String folder, Map<String, String> env)
            implements Task<Map<String, String>> {
        @Override
        public Map<String, String> call() {
            return ProgramFiles.variablesOf(argv, Path.of(folder), env);
        }
    }

    private record Digests(List<String> parts) implements Task<Map<String, String>> {
        @Override
        public Map<String, String> call() {
            return UsedFiles.digestsOf(parts);
        }
    }

    private record Traces(List<String> folders) implements Task<UsedFiles> {
        @Override
        public UsedFiles call() {
            List<Trace> traces = new ArrayList<>();
            try {
                for (String folder : folders) {
                    traces.add(Trace.readFrom(Trace.fileBeside(Path.of(folder))));
                }
            } catch (IOException e) {
                return UsedFiles.unknown("its node could not note which files it has used: " + e);
            }
            return UsedFiles.of(traces);
        }
    }
}
