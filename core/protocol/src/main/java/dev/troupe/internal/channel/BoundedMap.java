package dev.troupe.internal.channel;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.Set;
import org.jspecify.annotations.Nullable;

public final class BoundedMap<K, V> {
    private final SequencedMap<K, V> entries = new LinkedHashMap<>();
    private final int limit;

    public BoundedMap(int limit) {
        this.limit = limit;
    }

    public void put(K key, V value) {
        entries.put(key, value);
        if (entries.size() > limit) {
            entries.pollFirstEntry();
        }
    }

    public @Nullable V get(K key) {
        return entries.get(key);
    }

    public Set<K> keys() {
        return Collections.unmodifiableSet(entries.keySet());
    }

    public boolean contains(K key) {
        return entries.containsKey(key);
    }
}
