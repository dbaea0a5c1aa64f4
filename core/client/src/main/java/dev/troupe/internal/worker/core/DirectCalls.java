package dev.troupe.internal.worker.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.session.core.RefTable;
import dev.troupe.internal.wire.DirectMessage;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Sends a worker's calls straight to the workers of the actors that it calls often.
 *
 * <p>At any moment this process's calls to one actor go either to the job or by one route, so they stay in order. The job
 * opens a route once it has passed on the earlier calls. Closing one never waits: the job is handed every call that has
 * no outcome yet, and what comes back by the route after that is ignored. Routes that do not last are tried less often.
 */
final class DirectCalls {
    static final long TICK_MS = 250;

    /** How many calls go through the job before a route is asked for, at least and at most. */
    private static final int LEAST_WAIT = 2;

    private static final int MOST_WAIT = 1024;

    /** A route that has carried this many calls was worth its opening. */
    private static final int WORTHWHILE = 32;

    /** What may be on its way to one actor. The rest waits here, where a crash of the actor cannot touch it. */
    private static final int WINDOW = 1024;

    private static final int WINDOW_BYTES = 1 << 20;

    /** Unfinished calls beyond this go to the job, which holds their producer back. */
    private static final long MOST_BYTES = 8 << 20;

    private static final int CALL_BYTES = 400;
    private static final int RESULTS_PER_RECEIPT = 64;
    private static final int MOST_CONNECTIONS = 128;
    private static final int MOST_ACTORS = 4096;
    private static final long STALLED_MS = 2000;
    private static final long IDLE_MS = 30_000;

    record Pending(
            FromProcess.Call call,
            List<ToProcess.Argument> arguments,
            RefState result,
            List<RefState> inputs,
            @Nullable Execution by,
            int bytes) {}

    /** What is remembered of an actor between its routes. */
    static final class Target {
        int callsToWait = LEAST_WAIT;
        int lastWait = LEAST_WAIT;

        @Nullable
        CalleeConnection connection;
    }

    static final class Route {
        final RefId id;
        final RefId actor;
        final Target target;
        final Runnable publisher;
        final SequencedMap<RefId, Pending> sent = new LinkedHashMap<>();
        final Deque<Pending> unsent = new ArrayDeque<>();

        /** Null until it is open. */
        @Nullable
        LeaseId lease;

        long after;
        long sentBytes;
        long finished;
        int resultsOwed;
        long resultBytesOwed;
        long quietMs;

        @SuppressWarnings("NullAway") // The publisher only keeps the reference until it is first called.
        Route(RefId id, RefId actor, Target target, Consumer<Route> close) {
            this.id = id;
            this.actor = actor;
            this.target = target;
            publisher = () -> close.accept(this);
        }

        boolean isBusy() {
            return !sent.isEmpty() || !unsent.isEmpty();
        }

        Stream<Pending> unfinished() {
            return Stream.concat(sent.values().stream(), unsent.stream());
        }
    }

    private final Bypass.Host host;
    private final RefTable refs;
    private final LongConsumer succeeded;
    private final BoundedMap<RefId, Target> targets = new BoundedMap<>(MOST_ACTORS);
    private final Map<RefId, Route> byActor = new LinkedHashMap<>();
    private final Map<RefId, Route> byId = new HashMap<>();
    private final Map<WorkerId, CalleeConnection> connections = new LinkedHashMap<>();
    private long bytes;
    private int strayCalls;
    private long tickAtMs;

    DirectCalls(Bypass.Host host, RefTable refs, LongConsumer succeeded) {
        this.host = host;
        this.refs = refs;
        this.succeeded = succeeded;
    }

    /** Returns false if the call must be sent to the job. */
    boolean take(FromProcess.Call call, @Nullable Execution by) {
        Invocation invocation = call.invocation();
        if (invocation == null) {
            return false;
        }
        RefId actor = call.actor().id();
        // Only the job can give refs to another process.
        List<ToProcess.Argument> arguments = invocation.function() != null
                        && invocation.function().refs().isEmpty()
                        && bytes < MOST_BYTES
                        && !invocation.form().needsJob()
                ? refs.plainArguments(invocation)
                : null;
        if (arguments == null) {
            closeRouteTo(actor);
            return false;
        }
        Route route = byActor.get(actor);
        route = route == null ? openIfDue(actor) : route;
        if (route == null) {
            return false;
        }
        List<RefState> inputs = new ArrayList<>(1 + arguments.size());
        arguments.forEach(argument -> inputs.add(refs.use(argument.id())));
        if (call.actor().name() == null) {
            inputs.add(refs.use(actor));
        }
        int weight = CALL_BYTES + invocation.weight();
        for (int i = 0; i < arguments.size(); i++) {
            weight += arguments.get(i).value().weight();
        }
        route.quietMs = route.isBusy() ? route.quietMs : 0;
        route.unsent.add(new Pending(call, arguments, refs.withhold(call.id(), route.publisher), inputs, by, weight));
        count(route.unsent.getLast(), 1);
        sendMore(route);
        return true;
    }

    private @Nullable Route openIfDue(RefId actor) {
        Target target = targets.get(actor);
        if (target == null) {
            target = new Target();
            targets.put(actor, target);
        }
        if (target.callsToWait > 0) {
            target.callsToWait--;
            return null;
        }
        if (target.connection != null && target.connection.state == CalleeConnection.State.DIALING) {
            return null;
        }
        Route route = new Route(host.mintId(), actor, target, this::close);
        byActor.put(actor, route);
        byId.put(route.id, route);
        host.transmit(new FromProcess.OpenRoute(route.id, actor));
        host.tickWithin(TICK_MS);
        return route;
    }

    void routed(ToProcess.Routed news) {
        Route route = byId.get(news.route());
        if (route == null) {
            return;
        }
        route.after = Math.max(route.after, news.after());
        if (route.lease != null) {
            return;
        }
        CalleeConnection connection = connections.get(news.address().worker());
        if (connection == null && connections.size() < MOST_CONNECTIONS) {
            connection = new CalleeConnection(host, news.address(), this);
            connections.put(news.address().worker(), connection);
        }
        route.target.connection = connection;
        if (connection != null && connection.state == CalleeConnection.State.OPEN) {
            route.lease = news.lease();
            connection.routes.add(route);
            sendMore(route);
        } else {
            // Calls do not wait for a handshake.
            close(route, connection != null && connection.state == CalleeConnection.State.DIALING);
        }
    }

    private static void sendMore(Route route) {
        LeaseId lease = route.lease;
        while (lease != null
                && !route.unsent.isEmpty()
                && route.sent.size() < WINDOW
                && route.sentBytes < WINDOW_BYTES) {
            Pending next = route.unsent.remove();
            FromProcess.Call call = next.call;
            Invocation invocation = requireNonNull(call.invocation());
            int caller = call.caller() == null ? 0 : call.caller().hashCode();
            ToProcess.Invoke invoke = new ToProcess.Invoke(
                    lease,
                    call.id(),
                    invocation.function(),
                    next.arguments,
                    invocation.form(),
                    caller,
                    invocation.context());
            requireNonNull(route.target.connection)
                    .send(new DirectMessage.Call(route.id, route.after, invoke), route.sent.isEmpty());
            route.sent.put(call.id(), next);
            route.sentBytes += next.bytes;
        }
    }

    void received(DirectMessage message) {
        if (message instanceof DirectMessage.Result result && byId.containsKey(result.route())) {
            finished(requireNonNull(byId.get(result.route())), result);
        } else if (message instanceof DirectMessage.AskTheJob(RefId id)) {
            Optional.ofNullable(byId.get(id)).ifPresent(this::close);
        }
    }

    private void finished(Route route, DirectMessage.Result result) {
        Pending call = requireNonNull(route.sent.remove(result.call()));
        route.sentBytes -= call.bytes;
        route.finished++;
        route.quietMs = 0;
        route.resultBytesOwed += result.weight();
        if (++route.resultsOwed >= RESULTS_PER_RECEIPT || route.resultBytesOwed >= Payload.INLINE_BYTES) {
            requireNonNull(route.target.connection)
                    .send(new DirectMessage.Received(route.id, route.resultsOwed), false);
            route.resultsOwed = 0;
            route.resultBytesOwed = 0;
        }
        count(call, -1);
        refs.settle(call.result, result.value());
        call.inputs.forEach(refs::drop);
        succeeded.accept(result.micros());
        sendMore(route);
    }

    private void count(Pending call, int change) {
        bytes += (long) change * call.bytes;
        if (call.by == null) {
            strayCalls += change;
        } else {
            call.by.directCalls += change;
            call.by.patient = true;
        }
    }

    void reroute(RefId id) {
        Route route = byId.get(id);
        if (route != null) {
            close(route, route.lease != null);
        }
    }

    void closeRouteTo(RefId actor) {
        Route route = byActor.get(actor);
        if (route != null) {
            close(route);
        }
    }

    /** Closes the routes that have unfinished calls of the given work, or of threads that are no work's own. */
    void closeRoutesUsedBy(@Nullable Execution by) {
        if ((by == null ? strayCalls : by.directCalls) > 0) {
            closeIf(route -> route.unfinished().anyMatch(call -> Objects.equals(call.by, by)));
        }
    }

    void closeBusyRoutes() {
        if (bytes > 0) {
            closeIf(Route::isBusy);
        }
    }

    private void closeIf(Predicate<Route> test) {
        byActor.values().stream().filter(test).toList().forEach(this::close);
    }

    void close(Route route) {
        close(route, false);
    }

    /** It is {@code blameless} if nothing suggests that the next route would end as soon. */
    private void close(Route route, boolean blameless) {
        byActor.remove(route.actor);
        byId.remove(route.id);
        Target target = route.target;
        if (target.connection != null) {
            target.connection.routes.remove(route);
        }
        target.lastWait = route.finished >= WORTHWHILE ? LEAST_WAIT : target.lastWait;
        target.callsToWait = blameless ? 0 : target.lastWait;
        target.lastWait = blameless ? target.lastWait : Math.min(2 * target.lastWait, MOST_WAIT);
        host.transmit(new FromProcess.CloseRoute(
                route.id, route.sent.values().stream().map(Pending::call).toList()));
        route.unsent.forEach(pending -> host.transmit(pending.call));
        route.unfinished().forEach(pending -> {
            count(pending, -1);
            if (pending.by != null) {
                pending.by.usedJob = true;
            }
            refs.published(pending.result);
            pending.inputs.forEach(refs::drop);
        });
    }

    /** Ticks are counted, and not timed, so that a pause of this process is not taken for the silence of another. */
    long tick(long nowMs) {
        if (nowMs >= tickAtMs) {
            tickAtMs = nowMs + TICK_MS;
            for (Route route : List.copyOf(byActor.values())) {
                route.quietMs += TICK_MS;
                if (route.isBusy() && route.quietMs == STALLED_MS) {
                    host.transmit(new FromProcess.Stalled(route.id));
                } else if (!route.isBusy() && route.quietMs >= IDLE_MS) {
                    close(route);
                }
            }
            connections.values().removeIf(connection -> connection.elapse(TICK_MS));
        }
        return byActor.isEmpty() && connections.isEmpty() ? Bypass.NO_TICK : tickAtMs - nowMs;
    }
}
