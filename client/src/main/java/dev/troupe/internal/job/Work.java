package dev.troupe.internal.job;

import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A function that the job must run on a lease: a task, a call, or an actor's constructor. */
abstract sealed class Work permits Task, Actor {
    final RefId id;
    final Invocation invocation;

    /** Pinned while the work may still run. */
    final List<Entry> arguments;

    /** The refs inside the function, pinned likewise. */
    final List<Entry> captures;

    /** How many tasks wait above it. */
    int depth;

    /** The pool in whose queue it waits. */
    @Nullable
    Pool queuedIn;

    @Nullable
    Waiter waiter;

    /** Whose unfinished work it counts as, and for how much; null once it has finished, or is constructed. */
    BackPressure.@Nullable Account account;

    int heapBytes;

    Work(RefId id, Invocation invocation, Entries entries) {
        this.id = id;
        this.invocation = invocation;
        arguments = entries.pinAll(invocation.arguments());
        captures = invocation.function() == null
                ? List.of()
                : entries.pinAll(invocation.function().refs());
    }

    abstract Shape shape();

    abstract int priority();

    abstract @Nullable String name();

    /** Says which work this is and where it came from, for errors. */
    abstract String describe();

    /** Says which work this is in a few characters, for its output. */
    abstract String label();

    final List<Entry> inputs() {
        return captures.isEmpty()
                ? arguments
                : Stream.concat(arguments.stream(), captures.stream()).toList();
    }

    /** Returns the arguments for a message to a worker, which from now on holds the refs in them and in the function. */
    final List<ToProcess.Argument> handOver(Entries entries, Holder worker) {
        Entries.addHolds(captures, worker);
        if (arguments.isEmpty()) {
            return List.of();
        }
        List<ToProcess.Argument> values = new ArrayList<>(arguments.size());
        for (Entry argument : arguments) {
            values.add(new ToProcess.Argument(argument.id, (Payload) entries.handOver(argument, worker)));
        }
        return values;
    }

    /** Takes it out of whatever it waits in. */
    final void stopWaiting() {
        if (waiter != null) {
            waiter.over = true;
            waiter = null;
        }
        if (queuedIn != null) {
            queuedIn.withdraw(this);
        }
    }

    /** Returns the file and line of the site, which is a stack frame. */
    final String shortSite() {
        return shorten(invocation.site());
    }

    static String shorten(String site) {
        int open = site.lastIndexOf('(');
        return open < 0 || !site.endsWith(")") ? site : site.substring(open + 1, site.length() - 1);
    }
}
