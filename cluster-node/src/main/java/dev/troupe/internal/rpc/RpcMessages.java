package dev.troupe.internal.rpc;

import com.google.protobuf.Timestamp;
import dev.troupe.internal.listing.JobListing;
import dev.troupe.internal.listing.Status;
import dev.troupe.internal.v1.Event;
import dev.troupe.internal.v1.Job;
import dev.troupe.internal.v1.JobState;
import dev.troupe.internal.v1.Node;
import dev.troupe.internal.v1.NodeState;
import dev.troupe.internal.v1.TaskCounts;
import dev.troupe.internal.wire.ClusterEvent;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;

/** Turns the rows of listings into messages. */
final class RpcMessages {
    private RpcMessages() {}

    static JobState stateOf(JobListing.Item job) {
        return JobState.valueOf("JOB_STATE_" + job.state().toUpperCase(Locale.ROOT));
    }

    static Job of(JobListing.Item job) {
        Job.Builder message =
                Job.newBuilder().setId(job.id()).setState(stateOf(job)).setDurable(job.durable());
        Optional.ofNullable(job.name()).ifPresent(message::setName);
        Optional.ofNullable(job.exitCode()).ifPresent(message::setExitCode);
        Optional.ofNullable(job.owner()).ifPresent(message::setOwner);
        Optional.ofNullable(job.command()).ifPresent(message::setCommand);
        Optional.ofNullable(job.started())
                .map(Instant::parse)
                .map(RpcMessages::of)
                .ifPresent(message::setStartTime);
        Optional.ofNullable(job.ended())
                .map(Instant::parse)
                .map(RpcMessages::of)
                .ifPresent(message::setEndTime);
        Optional.ofNullable(job.tasks()).map(RpcMessages::of).ifPresent(message::setTasks);
        Optional.ofNullable(job.attempts()).ifPresent(message::setAttempts);
        Optional.ofNullable(job.head()).ifPresent(message::setHead);
        Optional.ofNullable(job.note()).ifPresent(message::setNote);
        return message.build();
    }

    private static TaskCounts of(JobListing.Tasks tasks) {
        return TaskCounts.newBuilder()
                .setSubmitted(tasks.submitted())
                .setPending(tasks.pending())
                .setRunning(tasks.running())
                .setBlocked(tasks.blocked())
                .setSucceeded(tasks.succeeded())
                .setFailed(tasks.failed())
                .setCancelled(tasks.cancelled())
                .setRetried(tasks.retried())
                .build();
    }

    static Node of(Status.Node node) {
        Node.Builder message = Node.newBuilder()
                .setName(node.name())
                .setAddress(node.address())
                .setState(NodeState.valueOf("NODE_STATE_" + node.state().toUpperCase(Locale.ROOT)))
                .setHead(node.head())
                .putAllLabels(node.labels());
        node.total().forEach((name, amount) -> message.putTotal(name, amount.doubleValue()));
        node.available().forEach((name, amount) -> message.putAvailable(name, amount.doubleValue()));
        return message.build();
    }

    static Event of(ClusterEvent event) {
        return Event.newBuilder()
                .setTime(of(Instant.ofEpochMilli(event.timeMs())))
                .setKind(event.kind().word())
                .setSubject(event.subject())
                .setReason(event.reason())
                .build();
    }

    private static Timestamp of(Instant time) {
        return Timestamp.newBuilder()
                .setSeconds(time.getEpochSecond())
                .setNanos(time.getNano())
                .build();
    }
}
