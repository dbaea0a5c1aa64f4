package dev.troupe.internal.tune.search;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Compares trials by several losses at once. One beats another if it is no worse in any, and better in one. */
public final class Pareto {
    private Pareto() {}

    /** Returns those that no other beats, by their first loss, and equals in their order. No loss may be NaN. */
    public static <T> List<T> front(List<T> all, Function<T, double[]> losses) {
        List<Map.Entry<T, double[]>> sorted = new ArrayList<>();
        // Adding zero makes -0.0 sort as 0.0 does.
        all.forEach(each -> sorted.add(Map.entry(
                each, Arrays.stream(losses.apply(each)).map(loss -> loss + 0.0).toArray())));
        sorted.sort((a, b) -> Arrays.compare(a.getValue(), b.getValue()));
        List<Map.Entry<T, double[]>> front = new ArrayList<>();
        for (Map.Entry<T, double[]> each : sorted) {
            boolean beaten = false;
            for (int i = front.size() - 1; i >= 0 && !beaten; i--) {
                beaten = beats(front.get(i).getValue(), each.getValue());
            }
            if (!beaten) {
                front.add(each);
            }
        }
        return front.stream().map(Map.Entry::getKey).toList();
    }

    private static boolean beats(double[] a, double[] b) {
        boolean better = false;
        for (int k = 0; k < a.length; k++) {
            if (a[k] > b[k]) {
                return false;
            }
            better |= a[k] < b[k];
        }
        return better;
    }

    /** Orders a front by the room between each member's neighbours, its ends first. */
    static <T> List<T> loneliestFirst(List<T> front, Function<T, double[]> losses) {
        List<double[]> values = front.stream().map(losses).toList();
        double[] room = new double[front.size()];
        List<Integer> order =
                new ArrayList<>(IntStream.range(0, room.length).boxed().toList());
        for (int objective = 0; objective < values.getFirst().length; objective++) {
            int k = objective;
            order.sort(Comparator.comparingDouble(i -> values.get(i)[k]));
            double range = values.get(order.getLast())[k] - values.get(order.getFirst())[k];
            room[order.getFirst()] = Double.POSITIVE_INFINITY;
            for (int i = 1; i < room.length && range > 0 && Double.isFinite(range); i++) {
                room[order.get(i)] +=
                        (values.get(order.get(Math.min(i + 1, room.length - 1)))[k] - values.get(order.get(i - 1))[k])
                                / range;
            }
        }
        order.sort(Comparator.comparingDouble(i -> -room[i]));
        return order.stream().map(front::get).toList();
    }
}
