package dev.troupe.internal.job;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A function that the job must run on a lease: a task, a call, or an actor's constructor. */
abstract sealed class WorkItem permits JobTask, OwnActor.Construction {
    final RefId id;
    final Invocation invocation;
    final TaskOptions options;

    /** Pinned while the work may still run. */
    final List<RefEntry> arguments;

    /** The refs inside the function, pinned likewise. */
    final List<RefEntry> captures;

    WorkState state = WorkState.Step.READY;

    /** How many tasks wait above it. */
    int depth;

    /** What it asks for since it has been suspected of a crash; null if it never has. */
    @Nullable
    Shape apart;

    /** Whose unfinished work it counts as, and for how much; null once it has finished, or is constructed. */
    BackPressure.@Nullable Account account;

    int heapBytes;

    WorkItem(RefId id, Invocation invocation, TaskOptions options, RefGraph refs) {
        this.id = id;
        this.invocation = invocation;
        this.options = options;
        arguments = refs.pinAll(invocation.arguments());
        captures = invocation.function() == null
                ? List.of()
                : refs.pinAll(invocation.function().refs());
    }

    /** Says which work this is and where it came from, for errors. */
    abstract String describe();

    /** Says which work this is in a few characters, for its output. */
    abstract String label();

    final Shape shape() {
        return apart == null ? options.shape() : apart;
    }

    final List<RefEntry> inputs() {
        return captures.isEmpty()
                ? arguments
                : Stream.concat(arguments.stream(), captures.stream()).toList();
    }

    /** Returns the arguments for a message to a worker, which from now on holds the refs in them and in the function. */
    final List<ToProcess.Argument> shareWith(RefGraph refs, JobProcess worker) {
        RefGraph.addHolds(captures, worker);
        if (arguments.isEmpty()) {
            return List.of();
        }
        List<ToProcess.Argument> values = new ArrayList<>(arguments.size());
        for (RefEntry argument : arguments) {
            values.add(new ToProcess.Argument(argument.id, (Payload) refs.shareWith(argument, worker)));
        }
        return values;
    }

    final void await(RefGraph refs, List<RefEntry> inputs, Consumer<@Nullable Failure> then) {
        InputWait wait = new InputWait(inputs, then);
        state = wait;
        refs.await(wait);
    }

    /** Takes it out of whatever it waits in. */
    final void stopWaiting() {
        if (state instanceof InputWait wait) {
            wait.over = true;
            state = WorkState.Step.READY;
        } else if (state instanceof WorkState.Queued queued) {
            queued.pool().backlog.withdraw(this);
        }
    }

    final String shortName() {
        return options.name() == null ? shorten(invocation.site()) : options.name();
    }

    /** Returns the file and line of a site, which is a stack frame. */
    static String shorten(String site) {
        int open = site.lastIndexOf('(');
        return open < 0 || !site.endsWith(")") ? site : site.substring(open + 1, site.length() - 1);
    }
}
