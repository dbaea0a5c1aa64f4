package dev.troupe.internal.listing;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.ToLedger;
import java.util.List;
import org.jspecify.annotations.Nullable;

public final class EntityListing {
    /**
     * One kind.
     *
     * @param version counts the times that it has been given other code
     * @param calls since the heads last changed, or it was last idle
     * @param trouble why a host cannot start, or cannot reach the storage
     */
    public record Item(
            String kind,
            String state,
            int version,
            long entities,
            long inMemory,
            long calls,
            List<String> nodes,
            @Nullable String trouble)
            implements Row.OfOneState {
        @Override
        public String name() {
            return kind;
        }

        @Override
        public List<String> onNodes() {
            return nodes;
        }
    }

    private EntityListing() {}

    public static List<Item> items(String cluster) {
        return ((QueryResult.Kinds) QueryClient.inspect(cluster, new Query.Kinds()))
                .kinds().stream()
                        .map(row -> {
                            ToLedger.KindCounts counts = row.counts();
                            return new Item(
                                    counts.kind(),
                                    counts.state(),
                                    counts.version(),
                                    counts.entities(),
                                    counts.inMemory(),
                                    counts.calls(),
                                    row.nodes(),
                                    counts.trouble());
                        })
                        .toList();
    }
}
