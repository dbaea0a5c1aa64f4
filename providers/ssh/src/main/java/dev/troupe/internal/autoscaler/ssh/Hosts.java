package dev.troupe.internal.autoscaler.ssh;

import java.io.IOException;
import java.util.List;
import java.util.Set;

/** What the provider asks of a host, for one cluster. All of it is safe to repeat. Messages do not name the host. */
interface Hosts {
    /** Sees that the host has a JDK and Troupe's jars. It starts nothing. */
    void prepare(SshTarget host) throws IOException, InterruptedException;

    /**
     * Starts a node, unless this id has been started or stopped there.
     *
     * @throws HostRefusedException if no node has been started
     */
    void start(SshTarget host, String id, List<String> arguments) throws IOException, InterruptedException;

    /** Returns when the node has joined its cluster, and otherwise throws with the end of its log. */
    void awaitReady(SshTarget host, String id) throws IOException, InterruptedException;

    void stop(SshTarget host, String id) throws IOException, InterruptedException;

    Set<String> running(SshTarget host) throws IOException, InterruptedException;
}
