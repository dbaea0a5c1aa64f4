package dev.troupe.internal.cluster;

import dev.troupe.internal.wire.RecordId;

/** A kind of record that another module brings to the heads. It is found with {@link java.util.ServiceLoader}. */
public interface RecordPlugin {
    RecordId.Kind kind();

    HeadCores.Role<?> role();
}
