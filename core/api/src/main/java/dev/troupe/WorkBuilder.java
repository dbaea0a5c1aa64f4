package dev.troupe;

/**
 * The options that tasks and actors share. Builders are immutable: each method returns a new one, and throws {@link
 * IllegalArgumentException} for a value that makes no sense, such as a negative amount.
 */
public interface WorkBuilder<B extends WorkBuilder<B>> {
    /** Asks for CPUs, whole or fractional. They are lent to other work during any Troupe wait. */
    B cpus(double amount);

    /**
     * Asks for whole GPUs, or a fraction of one. The work gets a JVM to itself, which sees only those devices; see {@link
     * TaskContext#gpuIds()}.
     */
    B gpus(double amount);

    /** Asks for memory. The work gets a JVM to itself with a heap of this size, and loses it if it needs more. */
    B memory(long bytes);

    /** Asks for an amount of a resource that nodes declare. */
    B resource(String name, double amount);

    /** Asks for each of the given amounts, and keeps the others as they are. */
    B resources(Resources resources);

    /**
     * Allows only nodes whose label matches: {@code v}, {@code !v}, {@code in(a,b)} or {@code !in(a,b)}. A node that lacks
     * the label matches only the negated forms.
     */
    B label(String key, String selector);

    /** Allows only the node of this name. */
    B onNode(String name);

    /** Places successive tasks or actors on different nodes, as far as those have room. */
    B spread();

    /** Takes the resources from whichever of the group's bundles has room. What the work starts runs in the group too. */
    B in(PlacementGroup group);

    /** Takes the resources from this bundle. What the work starts runs anywhere in the bundle's group. */
    B in(Bundle bundle);

    /** Takes the resources from a node's own, though the submitting task or actor runs in a group. */
    B outsideGroup();

    /**
     * Starts the work before this job's work of a lower priority. Nothing that runs is interrupted. The default is the
     * priority of the submitting task or actor, and zero in a driver.
     */
    B priority(int priority);

    /** Runs the work in a JVM that runs nothing else meanwhile. */
    B isolated();

    /** Sets an environment variable. The work gets a JVM to itself. */
    B env(String key, String value);

    /** Adds options to the worker's JVM. The work gets a JVM to itself. */
    B jvmOptions(String... options);

    /** Names a task in output and errors. An actor's name is also unique in the cluster, and others can find it. */
    B named(String name);
}
