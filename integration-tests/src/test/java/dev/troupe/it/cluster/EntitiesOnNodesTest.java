package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.Entities;
import dev.troupe.Ref;
import dev.troupe.Task1;
import dev.troupe.TaskContext;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import dev.troupe.testkit.TestWorker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class EntitiesOnNodesTest {
    @RegisterExtension
    static final TestCluster nodes =
            TestCluster.of(NodeConfig.head("head").cpus(0), NodeConfig.node("a"), NodeConfig.node("b"));

    @TempDir
    Path folder;

    static final class Counter implements Checkpointed<Integer> {
        int count;

        @Override
        public Integer save() {
            return count;
        }

        @Override
        public void restore(Integer state) {
            count = state;
        }
    }

    private static <R> List<R> onAll(Entities<Counter> counters, Task1<Counter, R> method) {
        return Ref.getAll(IntStream.range(0, 200)
                .mapToObj(i -> counters.get("" + i).call(method))
                .toList());
    }

    private JsonNode listed(String kind) {
        try {
            return new ObjectMapper()
                    .readTree(new Shell(folder, nodes).output("troupe list entities --json"))
                    .get("entities")
                    .valueStream()
                    .filter(row -> row.get("kind").asText().equals(kind))
                    .findAny()
                    .orElseThrow();
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    @Test
    void shardsSpreadGoOnWithoutTheHeadMoveAtADrainAndLetGoWhenIdle() throws Exception {
        Cluster cluster =
                nodes.connect(builder -> builder.address(nodes.node("a").address()));
        Entities<Counter> counters =
                cluster.actor().jvmOptions("-Dtroupe.entities.idle-seconds=2").entities("spread", _ -> new Counter());
        TestCluster.await(
                "both nodes have shards",
                () -> Set.copyOf(onAll(counters, _ -> TaskContext.current().nodeName()))
                        .equals(Set.of("a", "b")));
        assertEquals(Set.of(1), Set.copyOf(onAll(counters, counter -> ++counter.count)));

        Shell shell = new Shell(folder, nodes);
        Process drain = shell.start("troupe drain b");
        int count = 1;
        while (drain.isAlive()) {
            assertEquals(Set.of(++count), Set.copyOf(onAll(counters, counter -> ++counter.count)));
        }
        assertEquals(0, shell.await(drain).code(), () -> shell.read("stderr"));
        assertEquals(
                Set.of("a"),
                Set.copyOf(onAll(counters, _ -> TaskContext.current().nodeName())));

        nodes.node("head").kill();
        assertEquals(Set.of(++count), Set.copyOf(onAll(counters, counter -> ++counter.count)));
        nodes.node("head").restart();

        TestWorker host = nodes.worker(
                counters.get("0").read(_ -> ProcessHandle.current().pid()).get());
        TestCluster.await("the host ends", () -> !host.isAlive());
        assertEquals(
                "idle 200",
                listed("spread").get("state").asText() + " " + listed("spread").get("entities"));
        assertEquals(Set.of(++count), Set.copyOf(onAll(counters, counter -> ++counter.count)));
    }

    private Program deploy(String fields, String first, String body) throws IOException {
        return Program.runSource(folder, nodes, "Shop", """
                record State(%s) {}
                static class Cart implements Checkpointed<State> {
                    State state = new State(%s);
                    long count;
                    long add() { return ++count; }
                    public State save() { return state; }
                    public void restore(State saved) { state = saved; }
                }
                void main() throws Exception {
                    try (Cluster cluster = Cluster.open()) {
                        Entities<Cart> carts = cluster.entities("cart", _ -> new Cart());
                        ActorHandle<Cart> single = cluster.actor().named("single").detached().findOrSpawn(Cart.class, Cart::new);
                        %s
                    }
                }
                """.formatted(fields, first, body));
    }

    @Test
    void newCodeKeepsTheStateWhileOlderCallersGoOnAndStateThatDoesNotFitIsLeft() throws Exception {
        String show = """
                try { IO.println(carts.get("x").read(c -> c.state.toString()).get()); } catch (SerializationException e) { IO.println(e.getMessage()); }
                try { single.upgrade(Cart::new).get(); } catch (TaskFailedException e) { IO.println(e.getMessage()); }
                IO.println(single.call(c -> c.state.toString()).get());
                """;
        Path stop = folder.resolve("stop");
        try (Program old = deploy("int items, String note", "0, null", """
                carts.get("x").call(c -> c.state = new State(3, "gift")).get();
                single.call(c -> c.state = new State(4, "own")).get();
                IO.println("running");
                while (!Files.exists(Path.of("%s"))) {
                    cluster.entities("cart", _ -> new Cart()).get("y").call(c -> c.add()).get();
                }
                """.formatted(stop))) {
            old.awaitOutput("running");
            try (Program added = deploy("boolean paid, long items", "false, 0", show)) {
                assertEquals("State[paid=false, items=3]\nState[paid=false, items=4]\n", added.output());
            }
            Files.createFile(stop);
            assertEquals("running\n", old.output());
        }
        try (Program changed = deploy("String items", "null", show)) {
            List<String> lines = changed.output().lines().toList();
            lines.subList(0, 2)
                    .forEach(line -> assertTrue(line.contains("its field 'items' was stored as the number"), line));
            assertEquals("State[paid=false, items=4]", lines.getLast());
        }
        try (Program back = deploy("int items, String note", "0, null", show + "single.kill();")) {
            assertEquals("State[items=3, note=gift]\nState[items=4, note=null]\n", back.output());
        }
    }

    private Program profiles(String fields, String first, String body) throws IOException {
        return Program.runSource(folder, nodes, "Profiles", """
                record Profile(%s) {}
                static class User implements Checkpointed<Profile> {
                    Profile profile = new Profile(%s);
                    public Profile save() { return profile; }
                    public void restore(Profile saved) { profile = saved; }
                }
                static void attempt(Ref<?> call) {
                    try { IO.println(call.get()); } catch (TroupeException e) { IO.println(e.getMessage().contains("would lose") ? "refused" : e); }
                }
                void main() throws Exception {
                    try (Cluster cluster = Cluster.open()) {
                        Entities<User> users = cluster.entities("user", _ -> new User());
                        Entity<User> ann = users.get("ann");
                        %s
                    }
                }
                """.formatted(fields, first, body));
    }

    @Test
    void anOlderCallerCannotEraseANewerFieldThoughTheHostThatItReadFromHasGone() throws Exception {
        Path go = folder.resolve("go");
        try (Program old = profiles("String name", "null", """
                IO.println("running " + ann.read(User::save).get());
                while (!Files.exists(Path.of("%s"))) {
                    Thread.sleep(10);
                }
                Profile own = new Profile("Bob");
                attempt(users.get("bob").call(u -> u.profile = own));
                attempt(ann.call(u -> { Profile mine = u.profile; users.get("copy").call(c -> c.profile = mine); return 0; }));
                Profile read = ann.read(User::save).get();
                ProcessHandle host = ProcessHandle.of(ann.read(_ -> ProcessHandle.current().pid()).get()).orElseThrow();
                host.destroyForcibly();
                host.onExit().get();
                attempt(ann.call(u -> u.profile = read));
                attempt(ann.read(u -> u.profile.toString()));
                """.formatted(go))) {
            old.awaitOutput("running");
            try (Program newer = profiles(
                    "String name, String email",
                    "null, null",
                    "ann.call(u -> u.profile = new Profile(\"Ann\", \"a@b\")).get();")) {
                assertEquals("", newer.output());
            }
            Files.createFile(go);
            assertEquals(
                    List.of(
                            "running Profile[name=null]",
                            "Profile[name=Bob]",
                            "refused",
                            "refused",
                            "Profile[name=Ann, email=a@b]"),
                    old.output().lines().toList());
        }
    }

    private Program payer(String fee, String body) throws IOException {
        return Program.runSource(
                folder, nodes, "Purses", """
    static class Purse implements Checkpointed<Long> {
        long coins;
        public Long save() { return coins; }
        public void restore(Long saved) { coins = saved; }
    }
    record Tip(long coins) {}
    record Receipt(long coins) {}
    static class Ask implements Task1<Purse, Receipt> {
        public Receipt call(Purse clerk) { return new Receipt(fee()); }
    }
    static long fee() { return %s; }
    static Ref<Long> pay(Entities<Purse> purses, int from, Task1<Purse, Long> last) {
        Tip tip = new Tip(1);
        return purses.get("" + from).call(payer -> {
            payer.coins -= fee() + tip.coins + 100;
            purses.get("" + (from + 1)).call(next -> {
                purses.get("till").call(last);
                return next.coins += fee() + tip.coins;
            });
            return purses.get("clerk").call(new Ask()).get().coins();
        });
    }
    void main() throws Exception {
        try (Cluster cluster = Cluster.open()) {
            Entities<Purse> purses = cluster.entities("purse", _ -> new Purse());
            %s
        }
    }
    """.formatted(fee, body).replace("Receipt", "Receipt" + fee));
    }

    @Test
    void anOlderCallersEditedLambdasCallOtherEntitiesWithItsOwnCode() throws Exception {
        Path go = folder.resolve("go");
        try (Program old = payer("7", """
    IO.println("running " + pay(purses, 0, till -> till.coins += 100).get());
    while (!Files.exists(Path.of("%s"))) {
        Thread.sleep(10);
    }
    IO.println(Set.copyOf(Ref.getAll(IntStream.range(0, 40).mapToObj(i -> pay(purses, 2 * i, till -> till.coins += 100)).toList())));
    while (purses.get("till").read(Purse::save).get() < 4100) {
        Thread.sleep(10);
    }
    IO.println(Set.copyOf(Ref.getAll(IntStream.range(1, 40).mapToObj(i -> purses.get("" + (2 * i + 1)).read(Purse::save)).toList())));
    """.formatted(go))) {
            old.awaitOutput("running");
            try (Program edited = payer("9", "IO.println(pay(purses, 500, till -> till.coins *= 1).get());")) {
                assertEquals("9\n", edited.output());
            }
            Files.createFile(go);
            assertEquals("running 7\n[7]\n[8]\n", old.output());
        }
    }

    @Test
    void aDurableJobsCallsTakeEffectOnceOverItsAttemptsAndItsEdits() throws Exception {
        Shell shell = new Shell(folder, nodes);
        String source = """
                import dev.troupe.*;
                record Sum(long value) {}
                static class Tally implements Checkpointed<Long> {
                    long count;
                    Sum add() { return new Sum(count += %d); }
                    public Long save() { return count; }
                    public void restore(Long saved) { count = saved; }
                }
                void main(String[] args) throws Exception {
                    try (Cluster cluster = Cluster.open()) {
                        Entity<Tally> tally = cluster.entities("tally", _ -> new Tally()).get("t");
                        List<Ref<Sum>> calls = new ArrayList<>();
                        for (int i = 0; i < 1500; i++) {
                            calls.add(i %% 100 == 0 ? cluster.submit(() -> tally.call(Tally::add).get()) : tally.call(Tally::add));
                        }
                        if (args.length > 0) {
                            calls.get(1).get();
                            Runtime.getRuntime().halt(3);
                        }
                        IO.println(Ref.getAll(calls).stream().distinct().count() + " " + tally.read(t -> t.count).get());
                    }
                }
                """;
        Files.writeString(folder.resolve("App.java"), source.formatted(1));
        assertEquals(3, shell.run("troupe run --durable records App.java crash").code(), () -> shell.read("stderr"));
        assertEquals("1500 1500\n", shell.output("troupe run --durable records App.java"));
        Files.writeString(folder.resolve("App.java"), source.formatted(2));
        assertEquals("1500 1500\n", shell.output("troupe run --durable records App.java"));
        assertEquals("1500 4500\n", shell.output("troupe run --durable others App.java"));
    }

    @Test
    void aKindThatAnEntityDefinesMovesWithItsCode() throws Exception {
        for (int version : List.of(1, 2, 1)) {
            try (Program program = Program.runSource(folder, nodes, "Orders", """
                    static class Part implements Checkpointed<Integer> {
                        int version() { return %d; }
                        int versionOfStock() { return Cluster.current().entities("stock", _ -> new Part()).get("s").read(Part::version).get(); }
                        public Integer save() { return 0; }
                        public void restore(Integer saved) {}
                    }
                    void main() {
                        try (Cluster cluster = Cluster.open()) {
                            IO.println(cluster.entities("order", _ -> new Part()).get("o").read(Part::versionOfStock).get());
                        }
                    }
                    """.formatted(version))) {
                assertEquals(version + "\n", program.output());
            }
        }
    }
}
