package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.driver.Inspector;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.StoreReport;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Joins what jobs say they keep with what stores say they hold. The records here are the fields of its JSON. */
@Command(
        name = "objects",
        description =
                "Lists values with their size, where their copies are and who holds them, and each store's totals.")
final class ListObjectsCommand implements Runnable {
    @Mixin
    private ListingOptions options = new ListingOptions();

    @Mixin
    private RowFilter filter = new RowFilter();

    record Listing(List<Item> objects, List<Store> stores) {}

    record Item(String id, String job, long size, List<Copy> copies, List<String> holders) {}

    /** Where is {@code memory}, {@code disk}, {@code memory+disk} or {@code arriving}. */
    record Copy(String node, boolean primary, String where, int readers) {}

    record Store(String node, long capacity, long memory, long spilled) {}

    @Override
    public void run() {
        filter.check("memory", "disk", "arriving");
        Finding.Objects found = Inspector.objects(options.cluster());
        ListingOptions.warnOfSilence(found.silent());
        List<Store> stores = found.stores().stream()
                .map(store -> new Store(
                        store.node(),
                        store.report().capacityBytes(),
                        store.report().memoryBytes(),
                        store.report().spilledBytes()))
                .toList();
        Listing listing = new Listing(
                items(found).stream()
                        .filter(item -> filter.allows(
                                item.job,
                                item.copies.stream()
                                        .flatMap(copy -> Stream.of(copy.where.split("\\+", -1)))
                                        .toArray(String[]::new)))
                        .toList(),
                stores);
        options.print(listing, () -> text(listing));
    }

    private static List<Item> items(Finding.Objects found) {
        Map<BlobId, List<Copy>> copies = new LinkedHashMap<>();
        Map<BlobId, StoreReport.Copy> samples = new HashMap<>();
        for (Finding.StoreRow store : found.stores()) {
            for (StoreReport.Copy copy : store.report().blobs()) {
                copies.computeIfAbsent(copy.id(), _ -> new ArrayList<>())
                        .add(new Copy(store.node(), copy.primary(), where(copy), copy.readers()));
                samples.put(copy.id(), copy);
            }
        }
        List<Item> items = new ArrayList<>();
        for (Finding.ObjectRow row : found.objects()) {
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

    private static String text(Listing listing) {
        Table objects = new Table("ID", "SIZE", "PLACE", "HELD BY");
        for (Item item : listing.objects) {
            String places = item.copies.stream()
                    .map(copy -> copy.node + " (" + (copy.primary ? "" : "cached, ") + copy.where + ")")
                    .collect(Collectors.joining(", "));
            objects.add(
                    item.id,
                    Table.size(item.size),
                    item.size <= Payload.INLINE_BYTES && places.isEmpty() ? "driver" : places,
                    String.join(", ", item.holders));
        }
        Table stores = new Table("STORE", "IN MEMORY", "CAPACITY", "SPILLED");
        listing.stores.forEach(store -> stores.add(
                store.node, Table.size(store.memory), Table.size(store.capacity), Table.size(store.spilled)));
        return (listing.objects.isEmpty() ? "No objects.\n" : objects.toString()) + "\n" + stores;
    }
}
