package dev.troupe.internal.command;

import static java.util.Objects.requireNonNull;

import dev.troupe.Action1;
import dev.troupe.ActorDiedException;
import dev.troupe.Blob;
import dev.troupe.Cluster;
import dev.troupe.ObjectLostException;
import dev.troupe.Ref;
import dev.troupe.Strategy;
import dev.troupe.Task;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskContext;
import dev.troupe.UnschedulableException;
import dev.troupe.WorkerLostException;
import dev.troupe.internal.gang.Gang;
import dev.troupe.internal.launch.RankLauncher;
import dev.troupe.internal.launch.WholeLines;
import dev.troupe.internal.session.NodeLookup;
import dev.troupe.internal.session.ProcessClient;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.internal.wire.RankPlacement;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** One try at a command that has ranks: it gathers them, puts the inputs on their nodes, runs them, and fetches the outputs. */
record RankedAttempt(CommandTask command, CommandTask.Outlets outlets) {
    /** A rank's node was lost or drained, which is no fault of the command's. */
    static final class Lost extends Exception {
        private static final long serialVersionUID = 1;

        Lost(String message) {
            super(message);
        }
    }

    CommandTask.Ending run(List<Blob> contents, List<String> files, Map<String, Blob> written)
            throws IOException, InterruptedException, Lost {
        Cluster cluster = Cluster.current();
        TaskOptions options = requireNonNull(command.perRank);
        try (RankLauncher launcher = gather(cluster, options)) {
            List<ProcessReply.Located> places = launcher.places();
            Map<String, String> folders = new LinkedHashMap<>();
            places.forEach(place -> folders.putIfAbsent(place.node(), place.folder()));
            stage(cluster, launcher, folders, contents, files);
            Map<String, String> env = new TreeMap<>(options.shape().profile().env());
            env.putAll(command.env);
            if (command.placeWatch != null) {
                command.placeWatch.skip(
                        "it has ranks",
                        !folders.keySet().equals(Set.of(TaskContext.current().nodeName())));
            }
            NodeLookup lookup = command.lookup;
            CommandKey key =
                    lookup == null ? null : new CommandKey(lookup, new RankedNodes(launcher, command.argv, env), true);
            Gang.Result result = launch(launcher, folders, env);
            if (result.lost()) {
                throw new Lost(requireNonNull(result.why()));
            }
            if (key != null) {
                key.ended(result.why() == null);
            }
            if (result.why() == null && !files.isEmpty()) {
                String folder = places.getFirst().folder();
                written.putAll(
                        launcher.await(on(cluster, places.getFirst().node()).submit(new Collect(folder, files))));
            }
            return new CommandTask.Ending(result.code(), result.why());
        } catch (ActorDiedException | WorkerLostException | ObjectLostException e) {
            throw new Lost(String.valueOf(e.getMessage()).replaceFirst("^.*? died: ", ""));
        }
    }

    /** Waits until every rank has its resources. The task's own timeout, if it has one, ends that. */
    private RankLauncher gather(Cluster cluster, TaskOptions options) throws InterruptedException {
        BundleId shared = options.shape().constraints().bundle();
        if (shared != null) {
            checkFit(new ProcessClient(cluster).sizesOf(shared), options.shape().resources(), shared);
        }
        while (true) {
            RankLauncher launcher = RankLauncher.gather(
                    cluster,
                    placement(options.shape()),
                    options.priority(),
                    true,
                    "rank of " + command.argv.getFirst());
            boolean placed = false;
            try {
                // In a user's group, another command may hold the rest while it waits for ours. So we let go, and queue
                // anew.
                do {
                    placed = launcher.awaitSlots(
                            Duration.ofMillis(ThreadLocalRandom.current().nextLong(2000, 6000)));
                } while (!placed && (shared == null || launcher.places().isEmpty()));
            } finally {
                if (!placed) {
                    launcher.close();
                }
            }
            if (placed) {
                return launcher;
            }
        }
    }

    private void checkFit(List<Amounts> bundles, Amounts each, BundleId where) {
        long capacity = bundles.stream()
                .mapToLong(bundle -> each.units().entrySet().stream()
                        .mapToLong(wanted -> bundle.get(wanted.getKey()) / wanted.getValue())
                        .reduce(command.ranks, Math::min))
                .sum();
        if (!bundles.isEmpty() && capacity < command.ranks) {
            throw new UnschedulableException(command.ranks + " ranks want " + each.inWords() + " each, but group "
                    + where.group() + " has room for " + capacity + "; ask for less, or use outsideGroup()");
        }
    }

    /** In a group of the user's, ranks take their resources from that. Otherwise they reserve one of their own. */
    private RankPlacement placement(Shape shape) {
        Constraints where = shape.constraints();
        if (where.bundle() != null || shape.resources().units().isEmpty()) {
            RankPlacement.RankSlot slot = new RankPlacement.RankSlot(RankPlacement.NO_BUNDLE, shape.resources(), where);
            return new RankPlacement(List.of(), List.of(), Strategy.PACK, Collections.nCopies(command.ranks, slot));
        }
        boolean anywhere = where.node() == null && where.selectors().isEmpty();
        return new RankPlacement(
                Collections.nCopies(command.ranks, shape.resources()),
                Collections.nCopies(anywhere ? 0 : command.ranks, where),
                where.spread() ? Strategy.SPREAD : Strategy.PACK,
                IntStream.range(0, command.ranks)
                        .mapToObj(rank -> new RankPlacement.RankSlot(rank, shape.resources(), Constraints.NONE))
                        .toList());
    }

    static TaskBuilder on(Cluster cluster, String node) {
        return cluster.task().cpus(0).outsideGroup().onNode(node).retries(0);
    }

    private void stage(
            Cluster cluster,
            RankLauncher launcher,
            Map<String, String> folders,
            List<Blob> contents,
            List<String> files)
            throws InterruptedException {
        List<Ref<Blob>> copies = contents.stream().map(cluster::put).toList();
        Ref<List<Blob>> all = copies.isEmpty() ? cluster.put(List.of()) : Ref.all(copies);
        List<Ref<Void>> staged = new ArrayList<>();
        try {
            folders.forEach(
                    (node, folder) -> staged.add(on(cluster, node).run(new Fill(folder, command.inputs, files), all)));
            for (Ref<Void> each : staged) {
                launcher.await(each);
            }
        } finally {
            staged.forEach(Ref::cancel);
            copies.forEach(Ref::release);
            all.release();
        }
    }

    private Gang.Result launch(RankLauncher launcher, Map<String, String> folders, Map<String, String> env)
            throws IOException, InterruptedException {
        List<ProcessReply.Located> places = launcher.places();
        List<String> nodes = List.copyOf(folders.keySet());
        List<Integer> slotOfRank = IntStream.range(0, places.size())
                .boxed()
                .sorted(Comparator.comparingInt(
                        slot -> nodes.indexOf(places.get(slot).node())))
                .toList();
        Gang.Program program = new Gang.Program(
                List.of(new Gang.Part(places.size(), command.argv, env, true)),
                Set.of(),
                new SecureRandom().nextInt(1, Integer.MAX_VALUE),
                command.lookup != null);
        WholeLines lines = new WholeLines(true, (_, error, bytes) -> {
            try {
                (error ? outlets.err() : outlets.out()).accept(bytes);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
        Gang.Result result = launcher.run(
                slotOfRank,
                (_, slot) -> new Gang.Place(slot.node(), requireNonNull(folders.get(slot.node())), null),
                program,
                lines::output);
        lines.finish();
        return result;
    }

    private record Fill(String folder, List<String> inputs, List<String> outputs) implements Action1<List<Blob>> {
        @Override
        public void run(List<Blob> contents) throws IOException {
            new CommandFolder(folder).fill(inputs, contents, outputs);
        }
    }

    private record Collect(String folder, List<String> outputs) implements Task<Map<String, Blob>> {
        @Override
        public Map<String, Blob> call() {
            return new CommandFolder(folder).read(outputs, Arena.ofAuto());
        }
    }
}
