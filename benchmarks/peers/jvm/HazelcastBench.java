import com.hazelcast.cluster.Member;
import com.hazelcast.config.Config;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.core.IExecutorService;
import com.hazelcast.map.EntryProcessor;
import com.hazelcast.map.IMap;
import java.io.Serializable;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.IntSupplier;

/** Hazelcast's executor stands for tasks, and an entry processor on one key for an actor. No TLS, and no backups but for entities. */
public final class HazelcastBench {
    record Echo(int value) implements Callable<Integer>, Serializable {
        @Override
        public Integer call() {
            return value;
        }
    }

    record Touch(int value) implements EntryProcessor<Integer, Integer, Integer> {
        @Override
        public Integer process(Map.Entry<Integer, Integer> entry) {
            return value;
        }
    }

    record Put(int value) implements EntryProcessor<String, Integer, Integer> {
        @Override
        public Integer process(Map.Entry<String, Integer> entry) {
            entry.setValue(value);
            return value;
        }
    }

    /** Runs on one member, and measures calls from there. */
    record From(String to, boolean actor, int batch) implements Callable<Long>, Serializable {
        @Override
        public Long call() {
            HazelcastInstance here = Hazelcast.getAllHazelcastInstances().iterator().next();
            return actor ? actorRate(here, to, batch) : taskRate(here, to, batch);
        }
    }

    public static void main(String[] args) {
        if (args.length > 0) {
            start(args[0]);
            IO.println("ready");
            return;
        }
        Rates.drive(HazelcastBench::measure);
    }

    private static void measure() throws Exception {
        Rates.server(HazelcastBench.class, "a");
        Rates.server(HazelcastBench.class, "b");
        HazelcastInstance driver = start("driver");
        IExecutorService callers = driver.getExecutorService("callers");
        for (int batch : new int[] {1, 1000}) {
            String mode = batch == 1 ? "_sync" : "_async";
            report("remote_tasks" + mode, () -> taskRate(driver, "a", batch));
            report("remote_actor" + mode, () -> actorRate(driver, "a", batch));
            IMap<String, Integer> entities = driver.getMap("entities");
            report("entities" + mode, () -> Rates.of(batch, i -> result(entities.submitToKey("k" + i % 1000, new Put(i)).toCompletableFuture())));
            Member a = member(driver, "a");
            report("nested_tasks" + mode, () -> callers.submitToMember(new From("a", false, batch), a).get());
            report("worker_actor_near" + mode, () -> callers.submitToMember(new From("a", true, batch), a).get());
            report("worker_actor_far" + mode, () -> callers.submitToMember(new From("b", true, batch), a).get());
        }
    }

    private static long taskRate(HazelcastInstance from, String to, int batch) {
        IExecutorService executor = from.getExecutorService("tasks");
        Member member = member(from, to);
        return Rates.of(batch, i -> result(executor.submitToMember(new Echo(i), member)));
    }

    private static long actorRate(HazelcastInstance from, String to, int batch) {
        IMap<Integer, Integer> map = from.getMap("actors");
        int found = 0;
        while (!member(from, to).equals(from.getPartitionService().getPartition(found).getOwner())) found++;
        int key = found;
        return Rates.of(batch, i -> result(map.submitToKey(key, new Touch(i)).toCompletableFuture()));
    }

    private static IntSupplier result(Future<Integer> future) {
        return () -> {
            try {
                return future.get();
            } catch (InterruptedException | ExecutionException e) {
                throw new IllegalStateException(e);
            }
        };
    }

    private static Member member(HazelcastInstance instance, String name) {
        return instance.getCluster().getMembers().stream()
                .filter(member -> name.equals(member.getAttribute("name")))
                .findAny()
                .orElseThrow();
    }

    private static HazelcastInstance start(String name) {
        Config config = new Config().setLiteMember(name.equals("driver"));
        config.setProperty("hazelcast.phone.home.enabled", "false").setProperty("hazelcast.logging.type", "none");
        config.getMemberAttributeConfig().setAttribute("name", name);
        config.getMapConfig("actors").setBackupCount(0);
        config.getMapConfig("entities").setBackupCount(1);
        var network = config.getNetworkConfig();
        network.getInterfaces().setEnabled(true).addInterface("127.0.0.1");
        network.getJoin().getAutoDetectionConfig().setEnabled(false);
        network.getJoin().getMulticastConfig().setEnabled(false);
        network.getJoin().getTcpIpConfig().setEnabled(true).addMember("127.0.0.1");
        return Hazelcast.newHazelcastInstance(config);
    }

    private static void report(String workload, Callable<Long> rate) throws Exception {
        Rates.report("hazelcast", workload, rate);
    }
}
