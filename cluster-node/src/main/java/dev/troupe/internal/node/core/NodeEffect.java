package dev.troupe.internal.node.core;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeUse;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.WorkerId;
import java.util.List;
import org.jspecify.annotations.Nullable;

public sealed interface NodeEffect {
    record Send(Frame frame) implements NodeEffect {}

    record StartWorker(WorkerId worker, @Nullable JobId job, JvmProfile profile) implements NodeEffect {}

    /**
     * The shell reports the exit, as of any worker.
     *
     * @param orderly whether it may run its shutdown hooks first, for a bounded time
     */
    record StopWorker(WorkerId worker, boolean orderly) implements NodeEffect {}

    /**
     * Kill a command, and leave its worker.
     *
     * @param why the words that follow its name in its error
     */
    record KillCommand(WorkerId worker, long pid, String why) implements NodeEffect {}

    /** A piece of the worker's own output has been passed on, so the shell may read another. */
    record ResumeOutput(WorkerId worker) implements NodeEffect {}

    record TellWorker(WorkerId worker, List<? extends Message> messages) implements NodeEffect {}

    /** The shell reports the paths, or the failure, unless no job waits for them. */
    record FetchCode(@Nullable JobId job, Code code, List<NodeId> sources) implements NodeEffect {}

    record Free(BlobId blob) implements NodeEffect {}

    record Promote(BlobId blob) implements NodeEffect {}

    record FreeAll(JobId job) implements NodeEffect {}

    record ReportStore(LedgerId ledger, long ticket, boolean withBlobs) implements NodeEffect {}

    record Measure(LedgerId ledger, long ticket, List<NodeUse.Leased> workers) implements NodeEffect {}

    /** Run a Job core here for a detached actor, attached to this node for good. */
    record HostJob(JobId job, HostedActorSpec hosting) implements NodeEffect {}

    record Answer(long ticket, QueryResult finding) implements NodeEffect {}

    /** A ledger knows of this node, so it can serve drivers. */
    record Admitted() implements NodeEffect {}

    /** Ask the drivers that are attached here to attach elsewhere. */
    record DismissDrivers() implements NodeEffect {}

    /** The shell reports whether the blob is now pinned here. */
    record Adopt(ToNode.Adopt order) implements NodeEffect {}

    /** The shell reports where the state is now. */
    record KeepState(ToNode.KeepState order) implements NodeEffect {}

    record DropState(BlobId state) implements NodeEffect {}

    /** The shell sends the provider's answer to the autoscaler. */
    record Provision(ToNode.Provision order) implements NodeEffect {}

    /** The drain is complete: leave the cluster, and stop. */
    record Leave() implements NodeEffect {}
}
