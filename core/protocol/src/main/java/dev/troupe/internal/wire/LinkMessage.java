package dev.troupe.internal.wire;

import java.util.List;

public sealed interface LinkMessage extends Message {
    /** What a worker's last words have if it has ended itself to be rid of a killed actor. */
    String KILLED_ACTOR_RAN_ON = "a killed actor ran on in its JVM";

    /** Its exit code then. */
    int RID_OF_KILLED_ACTOR = 75;

    /** Asks for a {@link Pong}, so that a silent node or worker is noticed. */
    record Ping() implements LinkMessage {}

    record Pong() implements LinkMessage {}

    /** What a driver gets in place of a {@link Pong} while its node has no head in reach. */
    record Headless() implements LinkMessage {}

    /** The first message on a shortcut, each way. It names the other end, as a later node may listen at the same address. */
    record Shortcut(Address from, Address to) implements LinkMessage {}

    /** The first message on an express lane, which the worker echoes. A later worker may listen at the same address. */
    record Lane(JobId job, WorkerId worker) implements LinkMessage {}

    /** A driver's first message: route this job's frames to me. */
    record Attach(JobId job, int attachment) implements LinkMessage {}

    /** The answer to {@link Attach}, sent again whenever the addresses of the cluster's nodes change. */
    record Welcome(NodeId node, String clusterId, List<String> addresses) implements LinkMessage {}

    /** The node is leaving, so the driver should attach to another. */
    record Dismissed() implements LinkMessage {}

    /** The driver is about to close this link, and lives on. */
    record Moving() implements LinkMessage {}

    /** A question from a process that has no job, such as {@code troupe status}. */
    record Inspect(Query query) implements LinkMessage {}

    record Inspected(QueryResult finding) implements LinkMessage {
        @Override
        public int weight() {
            return finding.weight();
        }
    }

    /**
     * A worker's standard input.
     *
     * @param token what the node's workers show to it and to each other
     * @param credentials as the node hands them over, which it reads only once it needs TLS
     * @param host where it listens for direct calls from other nodes, which reach it as {@code advertiseHost}
     */
    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    record WorkerSetup(byte[] token, String credentials, String host, String advertiseHost) implements LinkMessage {
        @Override
        public String toString() {
            return "the setup of a worker";
        }
    }

    /** Follows a {@link WorkerSetup}, as a command line would show a submitter's system properties to all. */
    record WorkerProfile(JvmProfile profile) implements LinkMessage {}

    record WorkerReady(WorkerId worker) implements LinkMessage {}

    /** Starts a job's session in a worker. The first job owns the worker; later ones only call its actors. */
    record Enter(JobId job, List<String> classPath, JvmProfile profile, NodeId node, String nodeName)
            implements LinkMessage {}

    /** Has a worker exit in order, so that its shutdown hooks run. It reads nothing after this. */
    record Exit(long graceMs) implements LinkMessage {}

    /** A guest job has ended. */
    record Leave(JobId job) implements LinkMessage {}

    /** Carries a message between a worker and a job that does not own it. */
    record Guest(JobId job, Message message) implements LinkMessage {
        @Override
        public int weight() {
            return 16 + message.weight();
        }
    }
}
