package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.esotericsoftware.kryo.kryo5.serializers.CollectionSerializer;
import com.esotericsoftware.kryo.kryo5.serializers.MapSerializer;
import java.io.InvalidObjectException;
import java.util.AbstractCollection;
import java.util.AbstractMap;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Kryo's compact formats for the three commonest collections, made to take part in cycles. */
@SuppressWarnings({"rawtypes", "unchecked"}) // Kryo's signatures.
final class CommonCollections {
    private CommonCollections() {}

    /** Takes what Kryo reads for a hash table, so that a failure to add one key does not end the read. */
    interface Filler {
        Object table();
    }

    static final class OfList extends CollectionSerializer<Collection> {
        @Override
        public void write(Kryo kryo, Output output, Collection list) {
            GraphKryo graph = (GraphKryo) kryo;
            int id = graph.references.enterWritten();
            super.write(kryo, output, list);
            graph.references.leave(id);
        }

        @Override
        public Collection read(Kryo kryo, Input input, Class<? extends Collection> type) {
            GraphKryo graph = (GraphKryo) kryo;
            int id = graph.references.enterRead();
            Collection list = super.read(kryo, input, type);
            graph.references.leave(id);
            return list;
        }
    }

    static final class OfSet extends CollectionSerializer<Collection> {
        @Override
        public void write(Kryo kryo, Output output, Collection set) {
            GraphKryo graph = (GraphKryo) kryo;
            int id = graph.references.enterWritten();
            super.write(kryo, output, set);
            graph.leaveWritten(id, set, false);
        }

        @Override
        protected Collection create(Kryo kryo, Input input, Class<? extends Collection> type, int size) {
            return new SetFiller((GraphKryo) kryo, HashSet.newHashSet(Math.max(size, 12)), size);
        }

        @Override
        public Collection read(Kryo kryo, Input input, Class<? extends Collection> type) {
            GraphKryo graph = (GraphKryo) kryo;
            int id = graph.references.enterRead();
            SetFiller filler = (SetFiller) super.read(kryo, input, type);
            return finish(graph, id, filler.set, filler.size);
        }
    }

    static final class OfMap extends MapSerializer<Map> {
        @Override
        public void write(Kryo kryo, Output output, Map map) {
            GraphKryo graph = (GraphKryo) kryo;
            int id = graph.references.enterWritten();
            super.write(kryo, output, map);
            graph.leaveWritten(id, map, false);
        }

        @Override
        protected Map create(Kryo kryo, Input input, Class<? extends Map> type, int size) {
            // No smaller than a map that grew by itself, so that the two mostly iterate alike.
            return new MapFiller((GraphKryo) kryo, HashMap.newHashMap(Math.max(size, 12)), size);
        }

        @Override
        public Map read(Kryo kryo, Input input, Class<? extends Map> type) {
            GraphKryo graph = (GraphKryo) kryo;
            int id = graph.references.enterRead();
            MapFiller filler = (MapFiller) super.read(kryo, input, type);
            return finish(graph, id, filler.map, filler.size);
        }
    }

    private static <T> T finish(GraphKryo graph, int id, T table, int size) {
        try {
            ContainerMembers.checkSize(table, size);
        } catch (InvalidObjectException e) {
            graph.overlook(table.getClass(), e);
        }
        graph.leaveRead(id, table, false);
        return table;
    }

    private static final class SetFiller extends AbstractCollection<Object> implements Filler {
        private final GraphKryo graph;
        private final Set<Object> set;
        private final int size;

        SetFiller(GraphKryo graph, Set<Object> set, int size) {
            this.graph = graph;
            this.set = set;
            this.size = size;
        }

        @Override
        public boolean add(Object member) {
            try {
                return set.add(member);
            } catch (RuntimeException e) {
                graph.overlook(HashSet.class, e);
                return false;
            }
        }

        @Override
        public Object table() {
            return set;
        }

        @Override
        public Iterator<Object> iterator() {
            return set.iterator();
        }

        @Override
        public int size() {
            return set.size();
        }
    }

    private static final class MapFiller extends AbstractMap<Object, Object> implements Filler {
        private final GraphKryo graph;
        private final Map<Object, Object> map;
        private final int size;

        MapFiller(GraphKryo graph, Map<Object, Object> map, int size) {
            this.graph = graph;
            this.map = map;
            this.size = size;
        }

        @Override
        public @Nullable Object put(Object key, Object value) {
            try {
                return map.put(key, value);
            } catch (RuntimeException e) {
                graph.overlook(HashMap.class, e);
                return null;
            }
        }

        @Override
        public Object table() {
            return map;
        }

        @Override
        public Set<Entry<Object, Object>> entrySet() {
            return map.entrySet();
        }
    }
}
