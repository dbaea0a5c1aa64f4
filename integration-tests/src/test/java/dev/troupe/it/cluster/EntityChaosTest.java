package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.Entities;
import dev.troupe.Ref;
import dev.troupe.TaskContext;
import dev.troupe.it.storage.S3Server;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import dev.troupe.testkit.TestNode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Transfers among 1,000 accounts on real processes, which are killed, paused and cut off in an order that a seed picks. */
@Tag("slow")
class EntityChaosTest {
    private static final int ACCOUNTS = 1000;

    @RegisterExtension
    final TestCluster nodes = TestCluster.of();

    record Ledger(long balance, List<Long> history) {}

    static final class Account implements Checkpointed<Ledger> {
        private Ledger state = new Ledger(0, List.of());

        /** Returns the transfer's place in the history. */
        int book(long id, long amount) {
            state = new Ledger(
                    state.balance + amount,
                    Stream.concat(state.history.stream(), Stream.of(id)).toList());
            return state.history.size() - 1;
        }

        @Override
        public Ledger save() {
            return state;
        }

        @Override
        public void restore(Ledger saved) {
            state = saved;
        }
    }

    private record Booking(int account, long id, int place) {}

    private final Queue<Booking> bookings = new ConcurrentLinkedQueue<>();
    private final AtomicIntegerArray knownLengths = new AtomicIntegerArray(ACCOUNTS);
    private final AtomicLong lastId = new AtomicLong();
    private final AtomicInteger rounds = new AtomicInteger();
    private volatile boolean over;

    @Test
    void withADirectory() throws Exception {
        run(NodeConfig.head("head").cpus(0), UnaryOperator.identity());
    }

    @Test
    @Tag("servers")
    void withABucket(@TempDir Path folder) throws Exception {
        try (S3Server s3 = S3Server.start(folder)) {
            run(NodeConfig.head("head").cpus(0).storage(s3.location("entities")), config -> {
                for (Map.Entry<String, String> variable : s3.environment().entrySet()) {
                    config = config.env(variable.getKey(), variable.getValue());
                }
                return config;
            });
        }
    }

    /** Each round touches every shard, so one that ends shows that all have hosts. */
    private Void transfer(Entities<Account> accounts, Random random) {
        while (!over) {
            List<Runnable> checks = new ArrayList<>();
            for (int i = 0; i < 100; i++) {
                int from = random.nextInt(ACCOUNTS);
                String to = "" + random.nextInt(ACCOUNTS);
                long id = lastId.incrementAndGet();
                int known = knownLengths.get(from);
                Ref<Integer> place = accounts.get("" + from).call(account -> {
                    accounts.get(to).call(other -> other.book(-id, id));
                    return account.book(id, -id);
                });
                Ref<Integer> length = accounts.get("" + from).read(account -> account.state.history.size());
                checks.add(() -> {
                    assertTrue(place.get() >= known && length.get() > place.get(), "a call has missed an earlier one");
                    knownLengths.accumulateAndGet(from, length.get(), Math::max);
                    bookings.add(new Booking(from, id, place.get()));
                });
            }
            checks.forEach(Runnable::run);
            rounds.incrementAndGet();
            LockSupport.parkNanos(100_000_000);
        }
        return null;
    }

    private void run(NodeConfig head, UnaryOperator<NodeConfig> configure) throws Exception {
        nodes.add(Stream.of(head, NodeConfig.node("a"), NodeConfig.node("b"))
                .map(configure)
                .toArray(NodeConfig[]::new));
        Cluster cluster = nodes.connect(builder -> builder.jvmOptions("-XX:TieredStopAtLevel=1"));
        Entities<Account> accounts = cluster.entities("account", _ -> new Account());
        Random random = new Random(Long.getLong("seed", 1));
        try (ExecutorService callers = Executors.newVirtualThreadPerTaskExecutor()) {
            Future<?> caller = callers.submit(() -> transfer(accounts, new Random(Long.getLong("seed", 1))));
            Runnable progress = () -> {
                int before = rounds.get();
                TestCluster.await("calls go on", () -> caller.isDone() || rounds.get() > before + 2);
            };
            Supplier<String> hosting = () -> accounts.get("" + random.nextInt(ACCOUNTS))
                    .read(_ -> TaskContext.current().nodeName())
                    .get();
            List<Runnable> faults = new ArrayList<>(List.of(
                    () -> nodes.worker(accounts.get("0")
                                    .read(_ -> ProcessHandle.current().pid())
                                    .get())
                            .kill(),
                    () -> nodes.node(hosting.get()).restart(),
                    () -> {
                        // Its worker runs on, and can still write.
                        TestNode paused = nodes.node(hosting.get());
                        paused.pause();
                        progress.run();
                        paused.resume();
                        paused.awaitExit();
                        paused.restart();
                    },
                    () -> {
                        TestNode cut = nodes.node(hosting.get());
                        nodes.partition(cut);
                        progress.run();
                        nodes.heal();
                        cut.awaitExit();
                        cut.restart();
                    },
                    () -> nodes.node("head").restart()));
            Collections.shuffle(faults, random);
            try {
                for (Runnable fault : faults) {
                    progress.run();
                    fault.run();
                }
                progress.run();
            } finally {
                over = true;
            }
            caller.get();
        }

        List<TestNode> all = Stream.of("head", "a", "b").map(nodes::node).toList();
        nodes.kill(all.toArray(TestNode[]::new));
        cluster.close();
        all.forEach(TestNode::restart);
        check(nodes.connect(builder -> builder.jvmOptions("-XX:TieredStopAtLevel=1"))
                .entities("account", _ -> new Account()));
    }

    private void check(Entities<Account> accounts) {
        Supplier<List<Ledger>> readAll = () -> Ref.getAll(IntStream.range(0, ACCOUNTS)
                .mapToObj(i -> accounts.get("" + i).read(Account::save))
                .toList());
        TestCluster.await(
                "the last deposits arrive",
                () -> readAll.get().stream()
                                .mapToLong(each -> each.history.size())
                                .sum()
                        >= 2 * lastId.get());
        List<Ledger> ledgers = readAll.get();

        assertEquals(0, ledgers.stream().mapToLong(Ledger::balance).sum());
        assertEquals(
                LongStream.rangeClosed(-lastId.get(), lastId.get())
                        .filter(id -> id != 0)
                        .boxed()
                        .toList(),
                ledgers.stream().flatMap(each -> each.history.stream()).sorted().toList());
        assertEquals(lastId.get(), bookings.size());
        bookings.forEach(booking ->
                assertEquals(booking.id, ledgers.get(booking.account).history.get(booking.place)));
    }
}
