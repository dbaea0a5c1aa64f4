import dev.troupe.*;
import dev.troupe.tune.*;

record Point(String name, long mark, List<Double> weights) {}

static class Keeper {
    final long mark;

    Keeper(long mark) {
        this.mark = mark;
    }
}

static long madeUp() {
    return new Random().nextLong(1_000_000_000);
}

static void journal(Cluster cluster) {
    long mark = madeUp();
    ActorHandle<Keeper> keeper = cluster.findActor("keeper", Keeper.class)
            .orElseGet(() -> cluster.actor().named("keeper").detached().restarts(9).callRetries(9).spawn(() -> new Keeper(mark)));
    IO.println("actor " + keeper.id() + " " + keeper.call(k -> k.mark).get());
    PlacementGroup crew = cluster.findGroup("crew")
            .orElseGet(() -> cluster.group().named("crew").detached().bundles(2, Resources.cpus(0.25)).reserve());
    crew.ready().get();
    IO.println("group " + crew.id() + " " + crew.bundle(1).node().isPresent());
}

static void cache(Cluster cluster) throws IOException {
    TaskBuilder cached = cluster.task().cached("1");
    Ref<Point> point = cached.submit(() -> new Point("a", madeUp(), List.of(0.5, 2.0)));
    IO.println(point.get() + " " + cached.submit(p -> new long[] {p.mark(), madeUp()}, point).get()[1]);
    CommandRef command = cached.command(Command.of("sh", "-c", "date +%N; date +%N >out").output("out"));
    try (InputStream file = command.file("out").get().open()) {
        IO.print(command.get().stdout() + new String(file.readAllBytes()));
    }
}

static void experiment(Cluster cluster) {
    Results results = Experiment.of(trial -> {
                for (int epoch = 0; epoch < 3; epoch++) {
                    trial.report(Map.of("loss", madeUp()), new Point("epoch " + epoch, madeUp(), List.of()));
                }
            })
            .space(Space.builder().logUniform("rate", 1e-3, 1).choice("kind", "a", "b").build())
            .minimize("loss").trials(3).scheduler(Schedulers.asha(3, 1, 2)).quiet()
            .directory(Path.of("experiment"))
            .run(cluster);
    for (TrialResult trial : results.trials()) {
        IO.println(trial.id() + " " + trial.status() + " " + trial.params().asMap() + " " + trial.iterations() + " "
                + trial.metric("loss") + " " + trial.checkpoint(Point.class));
    }
}

void main() throws IOException {
    try (Cluster cluster = Cluster.open()) {
        journal(cluster);
        cache(cluster);
        experiment(cluster);
    }
}
