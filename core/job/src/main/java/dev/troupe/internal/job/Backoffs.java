package dev.troupe.internal.job;

import dev.troupe.internal.wire.TaskOptions;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;

/** Keeps tasks out of the queue for the pause before their retry. */
final class Backoffs {
    private record Paused(long untilMs, JobTask task) {}

    private final EventLoop loop;
    private final TaskLifecycle tasks;
    private final Queue<Paused> paused = new PriorityQueue<>(Comparator.comparingLong(Paused::untilMs));

    Backoffs(EventLoop loop, TaskLifecycle tasks) {
        this.loop = loop;
        this.tasks = tasks;
    }

    void pause(JobTask task, TaskOptions.Backoff backoff) {
        task.state = WorkState.Step.BACKING_OFF;
        paused.add(new Paused(loop.nowMs + backoff.beforeMs(task.retriesUsed), task));
    }

    void tick() {
        while (!paused.isEmpty()
                && (loop.nowMs >= paused.element().untilMs
                        || paused.element().task.state != WorkState.Step.BACKING_OFF)) {
            JobTask task = paused.remove().task;
            if (task.state == WorkState.Step.BACKING_OFF) {
                task.state = WorkState.Step.READY;
                tasks.queueWhenReady(task, true);
            }
        }
    }

    boolean busy() {
        return !paused.isEmpty();
    }
}
