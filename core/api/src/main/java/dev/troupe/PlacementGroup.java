package dev.troupe;

/**
 * Bundles of resources that are reserved all together or not at all. Tasks may capture it.
 *
 * <p>If a node is lost, only its bundles are placed again. Work that is meant for them waits meanwhile.
 */
public interface PlacementGroup extends AutoCloseable {
    String id();

    /**
     * Returns a ref that succeeds once every bundle is reserved. It fails with {@link UnschedulableException} if the
     * group can never be, and with {@link CancelledException} if the group is closed.
     */
    Ref<Void> ready();

    /**
     * Returns a bundle by the order in which it was added, from zero.
     *
     * @throws IndexOutOfBoundsException if there is no such bundle
     */
    Bundle bundle(int index);

    /**
     * Gives the resources back. The group's tasks fail with {@link CancelledException}, and its actors die. Closing it
     * again does nothing.
     */
    @Override
    void close();
}
