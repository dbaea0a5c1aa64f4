package dev.troupe.internal.job;

import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.RecordAnswer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import org.jspecify.annotations.Nullable;

/**
 * One job's calls to one shard, in order. Once a host has turned one back, nothing more is sent until it has answered for all,
 * so that they reach the next host in their order too.
 */
final class EntityLane {
    static final class Call {
        final JobTask task;
        final EntityLane lane;
        final long number;
        EntityCall content;

        /** A durable job has yet to give it its request id. */
        boolean held;

        boolean known;
        long firstSentMs = Long.MAX_VALUE;
        long notBeforeMs;

        /** How long it waits once its shard has a host again. */
        long delayMs;

        /** How many of its hosts have crashed while they had it. */
        int crashes;

        private Call(JobTask task, EntityLane lane, EntityCall content) {
            this.task = task;
            this.lane = lane;
            this.content = content;
            number = ++lane.lastNumber;
        }
    }

    final CalledKind kind;
    final int shard;
    final Deque<Call> waiting = new ArrayDeque<>();
    final SequencedSet<Call> sent = new LinkedHashSet<>();
    long sentBytes;

    /** The newest that is known of the shard. */
    RecordAnswer.Assignment assignment = new RecordAnswer.Assignment(0, null, 0, null, false);

    /** Where the calls that are sent have gone, and in which epoch. */
    @Nullable
    JobProcess worker;

    long epoch;

    /** The last epoch whose host is known to take no more calls. */
    long closedUpTo;

    private final List<Call> returned = new ArrayList<>();
    private long lastNumber;

    EntityLane(CalledKind kind, int shard) {
        this.kind = kind;
        this.shard = shard;
    }

    Call add(JobTask task, EntityCall content) {
        waiting.add(new Call(task, this, content));
        return waiting.getLast();
    }

    /** Returns the next call that has not been cancelled. */
    @Nullable
    Call next() {
        while (!waiting.isEmpty() && !waiting.element().task.isUnfinished()) {
            waiting.remove();
        }
        return waiting.peek();
    }

    boolean isPlaced() {
        return assignment.place() != null
                && (assignment.host() != null || kind.calledByHost)
                && assignment.epoch() > closedUpTo
                && assignment.version() >= kind.leastVersion;
    }

    void learn(RecordAnswer.Assignment news) {
        assignment = news.epoch() >= assignment.epoch() ? news : assignment;
    }

    /** Takes a call off those that are sent. If it has no outcome, it is to be sent again. */
    void answered(Call call, boolean again) {
        sent.remove(call);
        sentBytes -= call.content.weight();
        if (again) {
            closedUpTo = Math.max(closedUpTo, epoch);
            returned.add(call);
        }
        if (sent.isEmpty() && !returned.isEmpty()) {
            returned.sort(Comparator.comparingLong(each -> -each.number));
            returned.forEach(waiting::addFirst);
            returned.clear();
        }
    }
}
