package dev.troupe;

/**
 * The options that tasks and actors share. Builders are immutable: each method returns a new one, and throws {@link
 * IllegalArgumentException} for a value that makes no sense, such as a negative amount.
 */
public interface WorkBuilder<B extends WorkBuilder<B>> {
    /** Asks for CPUs, whole or fractional. They are lent to other work during any Troupe wait. */
    B cpus(double amount);

    /** Asks for an amount of a resource that nodes declare. */
    B resource(String name, double amount);

    /** Asks for each of the given amounts, and keeps the others as they are. */
    B resources(Resources resources);

    /** Runs the work in a JVM that runs nothing else meanwhile. */
    B isolated();

    /** Sets an environment variable. The work gets a JVM to itself. */
    B env(String key, String value);

    /** Adds options to the worker's JVM. The work gets a JVM to itself. */
    B jvmOptions(String... options);

    /** Names a task in output and errors. An actor's name is also unique in the cluster, and others can find it. */
    B named(String name);
}
