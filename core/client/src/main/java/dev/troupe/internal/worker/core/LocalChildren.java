package dev.troupe.internal.worker.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.session.core.RefTable;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.InheritedOptions;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToProcess;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.LongConsumer;
import java.util.stream.Stream;

/**
 * Keeps a task's short children in its worker, where they run on its lease while it is blocked.
 *
 * <p>A child is published, which makes it an ordinary task of the job, once it has waited or run for long, its ref is
 * needed elsewhere, its parent has returned, or it ends with anything but a small value. The job hears of a parent
 * before its children. A worker that dies takes only retriable tasks along, whose next attempts start their children anew.
 */
final class LocalChildren {
    static final long TICK_MS = 1;

    /** How much work may wait for one parent, as on a lease. The rest goes to the job at once, and so to other CPUs. */
    private static final int BACKLOG_MICROS = 8000;

    private static final int UNKNOWN_MICROS = 250;
    private static final int BRIEF_MICROS = 100;

    /** A function's bytes count as work too, which bounds the memory of those that wait. */
    private static final int BYTES_PER_MICRO = 200;

    /** For how many ticks children may wait while none of them comes or goes. Brief ones can bear a hiccup. */
    private static final int PATIENCE = 1;

    private static final int BRIEF_PATIENCE = 10;

    /** A tree of short tasks is done sooner here than spread out. It counts as one while its descendants come and go this often. */
    private static final int TREE_STIRS_EVERY = 3;

    private static final int TREE_PATIENCE = 20;

    /** At this age any child is published, so that listings show it. */
    private static final int OLD = 50;

    private static final int MOST_REMEMBERED = 4096;

    private record Child(
            FromProcess.Submit submit,
            Execution execution,
            Family family,
            RefState result,
            List<RefState> inputs,
            int micros,
            long bornAt) {}

    /** The unpublished children of one attempt. */
    private static final class Family {
        final Execution parent;
        final SequencedMap<RefId, Child> children = new LinkedHashMap<>();
        long micros;
        long activeAt;

        /** When a descendant of its children last came or went. */
        long stirredAt = Integer.MIN_VALUE;

        Family(Execution parent) {
            this.parent = parent;
        }
    }

    final SpareLeases spares;
    private final Bypass.Host host;
    private final RefTable refs;
    private final String nodeName;
    private final LongConsumer succeeded;
    private final BoundedMap<LeaseId, Optional<Shape>> shapes = new BoundedMap<>(MOST_REMEMBERED);

    /** How long the children from each line of code take. Those with children do not count, as their time is mostly those children's. */
    private final BoundedMap<String, Integer> microsBySite = new BoundedMap<>(MOST_REMEMBERED);

    private final Map<Execution, Family> families = new LinkedHashMap<>();

    /** The children that wait or run here, whether or not they are published. */
    private final Map<RefId, Child> here = new HashMap<>();

    private long ticks;

    LocalChildren(Bypass.Host host, RefTable refs, String nodeName, LongConsumer succeeded) {
        this.host = host;
        this.refs = refs;
        this.nodeName = nodeName;
        this.succeeded = succeeded;
        spares = new SpareLeases(host);
    }

    void allow(ToProcess.Nest leave) {
        shapes.put(leave.lease(), Optional.ofNullable(leave.shape()));
    }

    /** Returns false if the task must be sent to the job. */
    boolean take(FromProcess.Submit submit, Execution parent) {
        Invocation invocation = submit.invocation();
        Payload.Inline function = invocation.function();
        if (function == null || !(parent.work instanceof ToProcess.Run run) || !suits(submit, run)) {
            return false;
        }
        boolean needsSpare = submit.options().shape().resources().units().size() > 1;
        if (needsSpare && (parent.nested || !spares.covers(run.lease()))) {
            return false;
        }
        int micros = requireNonNullElse(microsBySite.get(invocation.site()), UNKNOWN_MICROS)
                + function.weight() / BYTES_PER_MICRO;
        Family family = families.computeIfAbsent(parent, Family::new);
        List<ToProcess.Argument> arguments = family.children.isEmpty() || family.micros + micros <= BACKLOG_MICROS
                ? refs.plainArguments(invocation)
                : null;
        if (arguments == null) {
            return false;
        }
        // The job has not given it the refs in its function, so it has none to give back.
        Execution child = host.executionOf(new ToProcess.Run(
                run.lease(),
                submit.id(),
                function.refs().isEmpty() ? function : new Payload.Inline(function.bytes(), List.of()),
                arguments,
                invocation.form(),
                1,
                0,
                false,
                false,
                ToProcess.Recording.NONE,
                run.inheritedOptions(),
                invocation.context()));
        child.involved = true;
        child.unseen = true;
        child.alone = needsSpare;
        if (!host.addChild(parent, child)) {
            return false;
        }
        List<RefState> inputs = arguments.isEmpty() && function.refs().isEmpty()
                ? List.of()
                : Stream.concat(invocation.arguments().stream(), function.refs().stream())
                        .map(refs::use)
                        .toList();
        RefId id = submit.id();
        RefState result = refs.withhold(id, () -> publish(requireNonNull(here.get(id))));
        Child local = new Child(submit, child, family, result, inputs, micros, ticks);
        here.put(id, local);
        if (needsSpare) {
            spares.childCame(run.lease(), id);
        }
        family.children.put(id, local);
        family.micros += micros;
        noteActivity(family);
        host.tickWithin(TICK_MS);
        return true;
    }

    private void noteActivity(Family family) {
        family.activeAt = ticks;
        Child ancestor = here.get(family.parent.work.id());
        while (ancestor != null && ancestor.family.stirredAt != ticks) {
            ancestor.family.stirredAt = ticks;
            ancestor = here.get(ancestor.family.parent.work.id());
        }
    }

    private boolean suits(FromProcess.Submit submit, ToProcess.Run parent) {
        Optional<Shape> allowed = shapes.get(parent.lease());
        TaskOptions options = submit.options();
        if (allowed == null
                || allowed.isEmpty()
                || options.retries() == 0
                || options.timeoutMs() > 0
                || options.cacheKey() != null
                || submit.results() > 1
                || submit.invocation().form().needsJob()
                || !submit.after().isEmpty()) {
            return false;
        }
        Shape lease = allowed.get();
        Shape wanted = options.shape();
        Constraints where = wanted.constraints();
        return wanted.resources().equals(lease.resources())
                && wanted.profile().equals(lease.profile())
                && !where.spread()
                && (where.node() == null || where.node().equals(nodeName))
                && lease.constraints().selectors().containsAll(where.selectors())
                && Objects.equals(InheritedOptions.of(wanted, options.priority()), parent.inheritedOptions());
    }

    private void publish(Child child) {
        Execution parent = child.family.parent;
        refs.publish(parent.work.id());
        leave(child);
        boolean unstarted = host.withdraw(parent, child.execution);
        host.transmit(unstarted ? child.submit : new FromProcess.Nested(child.submit, parent.work.lease()));
        child.execution.unseen = false;
        refs.published(child.result);
        if (unstarted) {
            forget(child);
        }
    }

    private void leave(Child child) {
        child.family.children.remove(child.submit.id());
        child.family.micros -= child.micros;
    }

    private void forget(Child child) {
        here.remove(child.submit.id());
        spares.childLeft(child.execution.work.lease(), child.submit.id());
        child.inputs.forEach(refs::drop);
    }

    void ending(Execution execution, long tookMicros) {
        Family family = families.remove(execution);
        while (family != null && !family.children.isEmpty()) {
            publish(family.children.firstEntry().getValue());
        }
        Child child = here.get(execution.work.id());
        if (child == null || !child.execution.equals(execution)) {
            spares.giveBack(execution.work.lease());
            return;
        }
        if (family == null) {
            String site = child.submit.invocation().site();
            int took = (int) Math.clamp(tookMicros, 2, BACKLOG_MICROS);
            Integer before = microsBySite.get(site);
            microsBySite.put(site, before == null ? took : (3 * before + took) / 4);
        }
        noteActivity(child.family);
        Payload.Inline value = execution.unseen ? execution.plainResult() : null;
        if (value != null) {
            execution.answered = true;
            leave(child);
            refs.settle(child.result, value);
            succeeded.accept(tookMicros);
        } else if (execution.unseen) {
            publish(child);
        }
        forget(child);
    }

    /** Ticks are counted, and not timed, so that a pause of this process sends nothing to the job. */
    long tick() {
        ticks++;
        boolean any = spares.tick();
        for (Family family : families.values()) {
            boolean stuck = ticks - family.activeAt > patienceOf(family);
            if (!family.children.isEmpty()
                    && (stuck || isOld(family.children.firstEntry().getValue()))) {
                family.children.values().stream()
                        .filter(child -> isOld(child) || (stuck && !child.execution.started))
                        .toList()
                        .forEach(child -> refs.publish(child.submit.id()));
            }
            any |= !family.children.isEmpty();
        }
        return any ? TICK_MS : Bypass.NO_TICK;
    }

    private int patienceOf(Family family) {
        if (ticks - family.stirredAt <= TREE_STIRS_EVERY) {
            return TREE_PATIENCE;
        }
        return family.micros <= (long) BRIEF_MICROS * family.children.size() ? BRIEF_PATIENCE : PATIENCE;
    }

    private boolean isOld(Child child) {
        return ticks - child.bornAt >= OLD;
    }
}
