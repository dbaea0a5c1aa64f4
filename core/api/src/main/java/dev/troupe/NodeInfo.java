package dev.troupe;

import java.util.Map;

/** A node, as it was when {@link Cluster#nodes()} was called. */
public interface NodeInfo {
    /** Returns the id of this run of the node. A node that is started again has a new one. */
    String id();

    String name();

    /** Returns the {@code host:port} at which drivers connect. */
    String address();

    Resources total();

    /** Returns what new work could take now, lent CPUs included. */
    Resources available();

    Map<String, String> labels();
}
