package dev.troupe.internal.node;

import dev.troupe.internal.records.KindRecord;
import dev.troupe.internal.storage.Storage;
import dev.troupe.internal.storage.StorageLocation;
import dev.troupe.internal.wire.RecordAnswer;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;

/**
 * Tells the records of entities where this head's storage is. A directory gets a mark, by which a host on another machine can
 * tell the heads' from an empty one of the same name.
 */
final class EntityStorage implements Supplier<KindRecord.HeadStorage> {
    private static final String MARKS = "entities/marks";

    private final NodeOptions options;

    EntityStorage(NodeOptions options) {
        this.options = options;
    }

    @Override
    public synchronized KindRecord.HeadStorage get() {
        StorageLocation location = options.effectiveStorage().orElse(null);
        if (location == null) {
            return new KindRecord.Missing(
                    "entities need a storage, and head " + options.name()
                            + " has none; give every head the same --storage, a directory that all nodes mount or s3://BUCKET/PREFIX");
        }
        try {
            String mark = location instanceof StorageLocation.Directory ? markOf(location) : null;
            return new KindRecord.Usable(
                    new RecordAnswer.Site(location.toString(), mark),
                    options.member().heads() > 1);
        } catch (IOException e) {
            return new KindRecord.Missing("head " + options.name() + " cannot use its storage: " + e.getMessage());
        }
    }

    private static String markOf(StorageLocation directory) throws IOException {
        try (Storage storage = directory.open()) {
            List<Storage.Item> marks = storage.list(MARKS);
            if (!marks.isEmpty()) {
                return marks.getFirst().name();
            }
            String mark = MARKS + "/" + UUID.randomUUID();
            storage.write(mark, List.of(MemorySegment.ofArray(new byte[1])));
            return mark;
        }
    }
}
