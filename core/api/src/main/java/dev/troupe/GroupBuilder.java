package dev.troupe;

/** Options for a placement group. Immutable and reusable. */
public interface GroupBuilder {
    /** Sets how the bundles lie on nodes. The default is {@link Strategy#PACK}. */
    GroupBuilder strategy(Strategy strategy);

    /**
     * Adds a bundle: resources that are reserved together on one node.
     *
     * @throws IllegalArgumentException if it has none
     */
    GroupBuilder bundle(Resources resources);

    /** Adds several bundles of one size. */
    GroupBuilder bundles(int count, Resources resources);

    /** Gives the group a name that is unique in the cluster, by which others can find it. */
    GroupBuilder named(String name);

    /** Lets the group outlive its job. It ends only when it is closed. */
    GroupBuilder detached();

    /** Serves the group before this job's work and groups of a lower priority. The default is zero. */
    GroupBuilder priority(int priority);

    /**
     * Asks for the group. This waits for the cluster only when the group is named or detached, and never for resources.
     *
     * @throws IllegalArgumentException if there are no bundles, or an open group has the same name
     */
    PlacementGroup reserve();
}
