package dev.troupe.internal.cluster;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.grpc.GrpcServer;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.link.Shortcuts;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.actor.typed.ActorSystem;

/** A node's place in its cluster: the actor system, the membership, the way for frames, and a head's shells. */
public sealed interface Member extends AutoCloseable permits ClusterMember, EmbeddedMember {
    /** What a member tells its node. No method may block. */
    interface Listener {
        /** A frame has come for this node, or for a job that is routed through it. Called on any thread. */
        void received(Frame frame);

        void accepted(Link link);

        default GrpcServer.Api api() {
            return GrpcServer.Api.NONE;
        }

        /** A member is up. This member and those that were up before it are reported before its join completes. */
        void memberUp(NodeId node, String host, int firstPort);

        /** Another member has left or been declared down. It may never have been up. */
        void memberRemoved(NodeId node);

        /** This node is no longer in the cluster, and cannot return. Called at most once, and only after it was up. */
        void expelled(String reason);
    }

    /**
     * Starts the actor system, but does not join.
     *
     * @throws dev.troupe.TroupeException if the settings, the ports or the state directory will not do; nothing is left
     *     behind
     */
    static Member create(MemberSettings settings, String name, HeadCores headCores) {
        return settings.embedded() ? new EmbeddedMember(headCores) : ClusterMember.create(settings, name, headCores);
    }

    Credentials credentials();

    NodeId id();

    ActorSystem<?> system();

    /**
     * Joins or founds the cluster. Completes when this member is up, or fails with a {@link dev.troupe.TroupeException}
     * that gives the reason; the member must be closed either way.
     */
    CompletionStage<Void> join(Listener listener);

    /** Sends a frame, or drops it if there is no way to its address now. Safe for any thread, and never blocks. */
    void send(Frame frame);

    /** Gives frames a faster way to the nodes that are sent many. */
    void use(Shortcuts shortcuts);

    /** Returns false for a head whose journal takes no writes now. */
    boolean canJournal();

    /** Reads the durable jobs from a head's journal, by their keys and with those that were removed. It blocks. */
    Map<JobId, DurableJob> durableJobs();

    /** Counts the messages that this member had no way or no room for. */
    long dropped();

    /** Returns {@code HOST:PORT} of up to 64 members that are up, heads first. An embedded cluster has none. */
    List<String> addresses();

    /** Returns the addresses of the heads that are up and in reach. */
    List<String> headAddresses();

    /** Declares down the member at an address, and returns true, if there is one and it is unreachable. */
    boolean downIfUnreachable(String hostAndPort);

    boolean hasHead();

    /** Returns the cluster's id, which is known once this member has joined. */
    String clusterId();

    /** Leaves the cluster, and ends every thread. A sole head does not leave, so that it can come back to its nodes. */
    @Override
    void close();
}
