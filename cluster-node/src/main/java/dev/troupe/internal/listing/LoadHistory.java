package dev.troupe.internal.listing;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.submitted.JobIds;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

public final class LoadHistory {
    public record Item(String time, String kind, String subject, String reason) implements Row {
        @Override
        public @Nullable String job() {
            return kind.startsWith("job-") ? JobIds.keyOf(subject).toString() : null;
        }

        @Override
        public List<String> inStates() {
            return List.of(kind);
        }

        @Override
        public List<String> onNodes() {
            return List.of(subject);
        }
    }

    /** CPUs. A sample holds until the next. */
    public record Sample(String time, int nodes, BigDecimal total, BigDecimal used, BigDecimal wanted) {}

    private LoadHistory() {}

    static Listing events(String cluster) {
        return new Listing(
                ((QueryResult.Events) QueryClient.inspect(cluster, new Query.Events()))
                        .events().stream()
                                .map(event -> new Item(
                                        JobListing.time(event.timeMs()),
                                        event.kind().word(),
                                        event.subject(),
                                        event.reason()))
                                .toList(),
                List.of());
    }

    public static List<Sample> load(String cluster) {
        return ((QueryResult.Load) QueryClient.inspect(cluster, new Query.Load()))
                .samples().stream()
                        .map(sample -> new Sample(
                                JobListing.time(sample.timeMs()),
                                sample.nodes(),
                                Status.number(sample.total()),
                                Status.number(sample.used()),
                                Status.number(sample.wanted())))
                        .toList();
    }
}
