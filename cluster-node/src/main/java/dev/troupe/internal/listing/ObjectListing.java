package dev.troupe.internal.listing;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.StoreReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Joins what jobs say they keep with what stores say they hold. */
public final class ObjectListing {
    public record Item(String id, String job, long size, List<Copy> copies, List<String> holders) implements Row {
        @Override
        public List<String> inStates() {
            return copies.stream()
                    .flatMap(copy -> Stream.of(copy.where.split("\\+", -1)))
                    .toList();
        }

        @Override
        public List<String> onNodes() {
            return copies.stream().map(Copy::node).toList();
        }
    }

    /** Where is {@code memory}, {@code disk}, {@code memory+disk} or {@code arriving}. */
    public record Copy(String node, boolean primary, String where, int readers) {}

    private ObjectListing() {}

    static Listing list(String cluster) {
        QueryResult.Objects found = QueryClient.objects(cluster);
        return new Listing(
                items(found),
                found.silent(),
                found.stores().stream()
                        .map(store -> new Listing.Store(
                                store.node(),
                                store.report().capacityBytes(),
                                store.report().memoryBytes(),
                                store.report().spilledBytes()))
                        .toList());
    }

    private static List<Item> items(QueryResult.Objects found) {
        Map<BlobId, List<Copy>> copies = new LinkedHashMap<>();
        Map<BlobId, StoreReport.Copy> samples = new HashMap<>();
        for (QueryResult.StoreRow store : found.stores()) {
            for (StoreReport.Copy copy : store.report().blobs()) {
                copies.computeIfAbsent(copy.id(), _ -> new ArrayList<>())
                        .add(new Copy(store.node(), copy.primary(), where(copy), copy.readers()));
                samples.put(copy.id(), copy);
            }
        }
        List<Item> items = new ArrayList<>();
        for (QueryResult.ObjectRow row : found.objects()) {
            List<Copy> places = row.blob() == null ? null : copies.remove(row.blob());
            items.add(new Item(
                    row.id().toString(),
                    new JobId(row.id().job()).toString(),
                    row.size(),
                    places == null ? List.of() : places,
                    row.holders()));
        }
        // Bytes that no listed object names are shown too, so that the rows add up to the stores' totals.
        copies.forEach((blob, places) -> {
            StoreReport.Copy sample = requireNonNull(samples.get(blob));
            String holder = sample.stage() == StoreReport.Stage.FREED
                    ? "a view that is not yet collected"
                    : "its writer, or an object not listed";
            items.add(new Item(blob.toString(), blob.job().toString(), sample.size(), places, List.of(holder)));
        });
        items.sort(Comparator.comparingLong(Item::size).reversed());
        return items;
    }

    private static String where(StoreReport.Copy copy) {
        if (copy.stage() == StoreReport.Stage.ARRIVING) {
            return "arriving";
        }
        return copy.inMemory() && copy.spilled() ? "memory+disk" : copy.spilled() ? "disk" : "memory";
    }
}
