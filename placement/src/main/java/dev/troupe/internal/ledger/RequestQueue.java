package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Requests in the order of {@link LeaseGranter#WITHIN_A_JOB}, where finding the next one that some number of CPUs could serve
 * takes logarithmic time, however many larger ones are ahead of it. It is a treap whose nodes know the least that their
 * subtree needs.
 */
final class RequestQueue {
    /** A request's place, as it was when it was added. Turns are unique. */
    record Place(Request request, int priority, int depth, long turn, long cpus) {
        static Place of(Request request) {
            // Groups, and work inside a bundle, do not go by the CPUs that a node has free.
            long cpus = request instanceof LeaseDemand demand && demand.shape.group() == null
                    ? demand.shape.resources().get(Amounts.CPU)
                    : 0;
            return new Place(request, request.priority, request.depth, request.turn, cpus);
        }

        private boolean isBefore(Place other) {
            if (priority != other.priority) {
                return priority > other.priority;
            }
            return depth != other.depth ? depth > other.depth : turn < other.turn;
        }
    }

    private static final class Node {
        final Place place;
        final long weight;
        long leastCpus;

        @Nullable
        Node left;

        @Nullable
        Node right;

        Node(Place place) {
            this.place = place;
            weight = new SplittableRandom(place.turn).nextLong();
            leastCpus = place.cpus;
        }

        Node with(@Nullable Node newLeft, @Nullable Node newRight) {
            left = newLeft;
            right = newRight;
            leastCpus = Math.min(place.cpus, Math.min(leastIn(newLeft), leastIn(newRight)));
            return this;
        }
    }

    private @Nullable Node root;

    boolean isEmpty() {
        return root == null;
    }

    void add(Place place) {
        root = add(root, new Node(place));
    }

    void remove(Place place) {
        root = remove(root, place);
    }

    /** Returns the first place after the given one, or the first of all, that needs no more than so many CPUs. */
    @Nullable
    Place next(@Nullable Place after, long cpus) {
        return next(root, after, cpus);
    }

    private static long leastIn(@Nullable Node node) {
        return node == null ? Long.MAX_VALUE : node.leastCpus;
    }

    private static Node add(@Nullable Node node, Node added) {
        if (node == null) {
            return added;
        }
        if (added.place.isBefore(node.place)) {
            Node left = add(node.left, added);
            return left.weight > node.weight
                    ? left.with(left.left, node.with(left.right, node.right))
                    : node.with(left, node.right);
        }
        Node right = add(node.right, added);
        return right.weight > node.weight
                ? right.with(node.with(node.left, right.left), right.right)
                : node.with(node.left, right);
    }

    private static @Nullable Node remove(@Nullable Node node, Place place) {
        if (node == null) {
            return null;
        }
        if (node.place.turn == place.turn) {
            return join(node.left, node.right);
        }
        return place.isBefore(node.place)
                ? node.with(remove(node.left, place), node.right)
                : node.with(node.left, remove(node.right, place));
    }

    private static @Nullable Node join(@Nullable Node left, @Nullable Node right) {
        if (left == null || right == null) {
            return left == null ? right : left;
        }
        return left.weight > right.weight
                ? left.with(left.left, join(left.right, right))
                : right.with(join(left, right.left), right.right);
    }

    private static @Nullable Place next(@Nullable Node node, @Nullable Place after, long cpus) {
        if (node == null || node.leastCpus > cpus) {
            return null;
        }
        if (after == null || after.isBefore(node.place)) {
            Place earlier = next(node.left, after, cpus);
            if (earlier != null || node.place.cpus <= cpus) {
                return earlier != null ? earlier : node.place;
            }
        }
        return next(node.right, after, cpus);
    }
}
