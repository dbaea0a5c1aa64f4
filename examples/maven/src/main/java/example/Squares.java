package example;

import dev.troupe.Cluster;
import java.util.List;

/** Squares some numbers, each in a task. */
public final class Squares {
    private Squares() {}

    static List<Integer> of(Cluster cluster, List<Integer> numbers) {
        return cluster.map(numbers, n -> n * n).toList();
    }

    public static void main(String[] args) {
        try (Cluster cluster = Cluster.local()) {
            System.out.println("squares: " + of(cluster, List.of(1, 2, 3)));
        }
    }
}
