import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.*;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.csv.*;
import org.apache.commons.io.input.BOMInputStream;

/** Scores the orders in a folder of CSV files, which have the columns id and amount, in bounded memory. */
public class ScoreCsv {
    record Order(long id, double amount) {
        static Order of(CSVRecord row, Path file) throws IOException {
            try {
                return new Order(Long.parseLong(row.get("id")), Double.parseDouble(row.get("amount")));
            } catch (IllegalArgumentException e) {
                throw new IOException(file + ", row " + row.getRecordNumber() + ": " + e.getMessage(), e);
            }
        }
    }

    record Score(long id, double risk) {}

    /** Each actor of the pool makes one. A real one would load its weights here. */
    static final class Model {
        private final double[] weights = {-3, 0.01};

        Score score(Order order) {
            return new Score(order.id(), 1 / (1 + Math.exp(-weights[0] - weights[1] * order.amount())));
        }
    }

    static void read(Path folder, Emitter<Order> out) throws IOException {
        CSVFormat format = CSVFormat.DEFAULT.builder().setHeader().setTrim(true).get();
        try (var files = Files.list(folder).filter(file -> file.toString().matches("(?i).*\\.csv"))) {
            for (Path file : files.sorted().toList()) {
                try (var bytes = BOMInputStream.builder().setPath(file).get()) {
                    for (CSVRecord row : CSVParser.parse(bytes, UTF_8, format)) {
                        out.emit(Order.of(row, file));
                    }
                }
            }
        }
    }

    public static void main(String[] args) throws IOException {
        Path folder = Path.of(args[0]).toAbsolutePath();
        try (Cluster cluster = Cluster.open();
                RefStream<Order> orders = cluster.submitStream(out -> read(folder, out));
                ActorPool<Model> pool = cluster.actor().pool(1, 4, Model::new);
                CSVPrinter scores = CSVFormat.DEFAULT.print(Path.of(args[1]), UTF_8)) {
            scores.printRecord("id", "risk");
            for (Score score : pool.map(orders, Model::score).batch(1000)) {
                scores.printRecord(score.id(), score.risk());
            }
        }
    }
}
