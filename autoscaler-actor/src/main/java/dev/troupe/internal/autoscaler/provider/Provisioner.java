package dev.troupe.internal.autoscaler.provider;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.provider.BatchProvider.Standing;
import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the autoscaler's orders. A provider may throw, block or hang, so each call has a thread and a deadline. */
public final class Provisioner implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Provisioner.class);

    /** Further orders are dropped, and are taken when the autoscaler repeats them. */
    private static final int MOST_CALLS = 256;

    private volatile ClusterConfig config;
    private volatile NodeProvider provider;
    private final @Nullable OwnLaunches own;
    private final Supplier<List<String>> seeds;
    private final Consumer<ToRecord.Provisioned> answers;
    private final Map<String, Call> calls = new HashMap<>();

    /** A repeated order to launch may come after the one to stop. */
    private final BoundedMap<String, Boolean> stopped = new BoundedMap<>(10_000);

    private boolean closed;

    /** While the provider is being replaced, orders are dropped. The autoscaler repeats them. */
    private boolean paused;

    private record Call(Thread thread, boolean stop, long startedNanos) {}

    /** Takes over the provider. */
    public Provisioner(
            ClusterConfig config,
            NodeProvider provider,
            @Nullable Path stateDirectory,
            Supplier<List<String>> seeds,
            Consumer<ToRecord.Provisioned> answers) {
        this.config = config;
        this.provider = provider;
        own = stateDirectory == null ? null : new OwnLaunches(stateDirectory);
        this.seeds = seeds;
        this.answers = answers;
    }

    /**
     * Goes on with another configuration, and takes over its provider. That is refused if it does not see all that this one has running, as
     * in another region, since nothing would ever stop those.
     */
    public void replace(ClusterConfig next, NodeProvider its) throws IOException, InterruptedException {
        NodeProvider unused = its;
        try {
            if (!next.providerSettings().equals(config.providerSettings())) {
                awaitCalls();
                Set<String> seen = its.running();
                List<String> lost = provider.running().stream()
                        .filter(id -> !seen.contains(id))
                        .sorted()
                        .toList();
                if (!lost.isEmpty()) {
                    throw new IOException("with these settings the provider no longer finds the launches "
                            + String.join(", ", lost) + "; drain their nodes first");
                }
                synchronized (this) {
                    unused = closed ? its : provider;
                    provider = closed ? provider : its;
                }
            }
            config = next;
        } finally {
            synchronized (this) {
                paused = false;
            }
            unused.close();
        }
    }

    private synchronized void awaitCalls() throws IOException, InterruptedException {
        paused = true;
        long endMs = Clock.nowMs() + config.launchTimeout().toMillis();
        while (!calls.isEmpty()) {
            if (Clock.nowMs() >= endMs) {
                throw new IOException("the provider is still busy with " + String.join(", ", calls.keySet()));
            }
            wait(Math.max(1, endMs - Clock.nowMs()));
        }
    }

    /** Never blocks. One call for each launch runs at a time, so a stop cannot overtake the launch that it undoes. */
    public synchronized void order(ToNode.Provision order) {
        if (order.inquiry() && !(provider instanceof BatchProvider)) {
            return;
        }
        boolean stop = order.type() == null;
        if (stop) {
            stopped.put(order.launch(), true);
        }
        Call running = calls.get(order.launch());
        if (running != null) {
            if ((stop && !running.stop)
                    || System.nanoTime() - running.startedNanos
                            > config.launchTimeout().toNanos()) {
                running.thread.interrupt();
            }
        } else if (!closed && !paused && calls.size() < MOST_CALLS && (stop || !stopped.contains(order.launch()))) {
            Thread thread = Thread.ofPlatform()
                    .name("troupe-provider-" + order.launch())
                    .daemon()
                    .start(() -> carryOut(order));
            calls.put(order.launch(), new Call(thread, stop, System.nanoTime()));
        }
    }

    private void carryOut(ToNode.Provision order) {
        String error = null;
        String queued = null;
        try {
            if (order.type() == null) {
                LOG.info("Stopping launch {}", order.launch());
                provider.stop(order.launch());
            } else {
                if (!order.inquiry()) {
                    ClusterConfig.NodeType type = requireNonNull(
                            config.nodeTypes().get(order.type()), "this head's config has no such node type");
                    if (own != null) {
                        own.note(order.launch());
                    }
                    LOG.info("Launching {}, of node type {}", order.launch(), order.type());
                    Launch launch = type.launch(order.launch(), seeds.get());
                    Map<String, Object> nodeConfig = new LinkedHashMap<>(launch.nodeConfig());
                    if (type.perLaunch() > 1) {
                        nodeConfig.put("nodes", order.nodes());
                    }
                    provider.launch(launch.withNodeConfig(nodeConfig));
                }
                switch (standing(order.launch())) {
                    case Standing.Queued(var reason) -> queued = reason;
                    case Standing.Ended(var reason) -> error = reason;
                    case Standing.Started() -> {}
                }
            }
        } catch (InterruptedException e) {
            error = "it did not answer in time";
        } catch (IOException | RuntimeException | LinkageError e) {
            error = Excerpt.within(e.getMessage() == null ? e.toString() : e.getMessage());
            LOG.warn(
                    "The provider could not {} {}: {}",
                    order.type() == null ? "stop" : "launch",
                    order.launch(),
                    error);
        } finally {
            synchronized (this) {
                calls.remove(order.launch());
                notifyAll();
            }
        }
        answers.accept(new ToRecord.Provisioned(order.launch(), order.type() == null, error, queued));
    }

    /** A launch keeps its place while the queue cannot be read, and while this head closes. */
    private Standing standing(String launch) {
        try {
            return provider instanceof BatchProvider batch ? batch.standing(launch) : new Standing.Started();
        } catch (InterruptedException e) {
            return new Standing.Queued("the queue was not read in time");
        } catch (IOException | RuntimeException e) {
            return new Standing.Queued("the queue cannot be read: " + e.getMessage());
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        calls.values().forEach(call -> call.thread.interrupt());
        provider.close();
    }
}
