// Fits a linear model by gradient descent, and prints the loss as it falls.
//
//   troupe run examples/ParameterServer.java
//
// One actor keeps the weights, and each of several others keeps a shard of the data. The driver only passes refs
// between them, so it never fetches a weight or a gradient until the end.

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;

public final class ParameterServer {
    private static final double[] TRUE_WEIGHTS = {2, -3, 0.5, 1};
    private static final double NOISE = 0.1;
    private static final double LEARNING_RATE = 0.05;
    private static final int SHARDS = 4;
    private static final int ROWS_PER_SHARD = 1000;
    private static final int STEPS = 50;

    public static void main(String[] args) {
        try (Cluster cluster = Cluster.open()) {
            ActorHandle<Server> server = cluster.spawn(Server::new);
            // A shard can make its data again, so it may be restarted and its calls repeated.
            List<ActorHandle<Shard>> shards = IntStream.range(0, SHARDS)
                    .mapToObj(seed -> cluster.actor().restarts(3).callRetries(3).spawn(() -> new Shard(seed)))
                    .toList();

            for (int step = 1; step <= STEPS; step++) {
                // One caller's calls start in order, so these weights include the previous step.
                Ref<double[]> weights = server.call(Server::weights);
                List<Ref<Gradient>> gradients = shards.stream()
                        .map(shard -> shard.call(Shard::gradient, weights))
                        .toList();
                Ref<Double> loss = server.call(Server::descend, Ref.all(gradients));
                if (step == 1 || step % 5 == 0) {
                    System.out.printf(Locale.ROOT, "step %d loss %.5f%n", step, loss.get());
                }
            }
            System.out.println("fitted " + rounded(server.call(Server::weights).get()));
            System.out.println("actual " + rounded(TRUE_WEIGHTS));
        }
    }

    /** A shard's mean squared error, and its slope along each weight. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Gradient(double loss, double[] slopes) {}

    /** An actor is a plain object. Its calls run one at a time, so it needs no lock. */
    static final class Server {
        private final double[] weights = new double[TRUE_WEIGHTS.length];

        double[] weights() {
            return weights;
        }

        /** Takes one step, and returns the loss before it. */
        double descend(List<Gradient> gradients) {
            for (Gradient gradient : gradients) {
                for (int i = 0; i < weights.length; i++) {
                    weights[i] -= LEARNING_RATE * gradient.slopes()[i] / gradients.size();
                }
            }
            return gradients.stream().mapToDouble(Gradient::loss).average().orElseThrow();
        }
    }

    /** Makes its rows where it runs, so that they never travel. */
    static final class Shard {
        private final double[][] rows = new double[ROWS_PER_SHARD][TRUE_WEIGHTS.length];
        private final double[] targets = new double[ROWS_PER_SHARD];

        Shard(long seed) {
            Random random = new Random(seed);
            for (int row = 0; row < rows.length; row++) {
                Arrays.setAll(rows[row], _ -> random.nextGaussian());
                targets[row] = dot(rows[row], TRUE_WEIGHTS) + NOISE * random.nextGaussian();
            }
        }

        Gradient gradient(double[] weights) {
            double loss = 0;
            double[] slopes = new double[weights.length];
            for (int row = 0; row < rows.length; row++) {
                double error = dot(rows[row], weights) - targets[row];
                loss += error * error / rows.length;
                for (int i = 0; i < slopes.length; i++) {
                    slopes[i] += 2 * error * rows[row][i] / rows.length;
                }
            }
            return new Gradient(loss, slopes);
        }
    }

    static double dot(double[] left, double[] right) {
        double sum = 0;
        for (int i = 0; i < left.length; i++) {
            sum += left[i] * right[i];
        }
        return sum;
    }

    static List<String> rounded(double[] weights) {
        return Arrays.stream(weights)
                .mapToObj(weight -> String.format(Locale.ROOT, "%.2f", weight))
                .toList();
    }
}
