// A parent task waits for children that each need a whole node. Its own node looks idle, as the parent has lent its
// CPU, and the idle timeout is far shorter than the wait. The parent has no retries, so removing that node would fail
// it.
//
//   troupe up examples/blocked-parent.yaml
//   troupe run examples/BlockedParent.java [CHILDREN [SECONDS_EACH]]
//   troupe list events
//   troupe down

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TaskContext;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

public final class BlockedParent {
    public static void main(String[] args) {
        int children = args.length > 0 ? Integer.parseInt(args[0]) : 3;
        long millis = Math.round(1000 * (args.length > 1 ? Double.parseDouble(args[1]) : 8));
        try (Cluster cluster = Cluster.open()) {
            List<String> nodes = cluster.task()
                    .retries(0)
                    .submit(() -> parent(children, millis))
                    .get();
            System.out.println(nodes.size() + " children ran on "
                    + nodes.stream().distinct().count() + " nodes");
        }
    }

    static List<String> parent(int children, long millis) {
        String home = TaskContext.current().nodeName();
        System.out.println("waiting for " + children + " children");
        List<Ref<String>> refs = IntStream.range(0, children)
                .mapToObj(_ -> Cluster.current().task().cpus(8).submit(() -> child(home, millis)))
                .toList();
        return new ArrayList<>(Ref.getAll(refs));
    }

    /** A child that borrows the parent's CPU is the quicker, so the parent's node is left with nothing but the parent. */
    static String child(String parentsNode, long millis) throws InterruptedException {
        String node = TaskContext.current().nodeName();
        Thread.sleep(node.equals(parentsNode) ? millis : 2 * millis);
        return node;
    }
}
