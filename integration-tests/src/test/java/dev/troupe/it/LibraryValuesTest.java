package dev.troupe.it;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.google.common.base.Supplier;
import com.google.common.base.Suppliers;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.BoundType;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.HashBiMap;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Table;
import com.google.common.collect.TreeMultiset;
import dev.troupe.SerializationException;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.codec.HandleFormat;
import dev.troupe.internal.codec.ValueCodec;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.util.AbstractSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The codec with a library whose containers have their own serial forms. */
class LibraryValuesTest {
    private final ValueCodec codec = new ValueCodec(getClass().getClassLoader(), new HandleFormat() {
        @Override
        public void write(Handle handle, Output output) {
            throw new AssertionError(handle);
        }

        @Override
        public Handle read(Input input) {
            throw new AssertionError();
        }
    });

    private record Both<A, B>(A whole, B part) {}

    private static final class Memo {
        transient Cache<String, Integer> cache;
    }

    @SuppressWarnings("unchecked")
    private <T> T copy(T value) {
        return (T) codec.decode(codec.encode(value).toBytes());
    }

    private void assertRefused(Object value, String pattern) {
        String message = assertThrows(SerializationException.class, () -> codec.encode(value))
                .getMessage();
        assertTrue(message.matches(pattern), message);
    }

    private static final class Draw implements Supplier<Long>, Serializable {
        private long draws;

        @Override
        public Long get() {
            return ++draws;
        }
    }

    @Test
    void aMemoizedSupplierKeepsItsValue() {
        Supplier<Long> once = Suppliers.memoize(new Draw());
        assertEquals(1, once.get());

        assertEquals(1, copy(once).get());
    }

    @Test
    void aCacheThatWouldArriveEmptyIsRefusedUnlessItIsTransient() {
        Memo memo = new Memo();
        memo.cache = CacheBuilder.newBuilder().build();
        assertEquals(0, copy(memo.cache).size());

        memo.cache.put("a", 1);

        assertRefused(new Both<>(1, memo.cache), ".*keeps 0 of its 1 entries.*Both.part");
        assertNull(copy(memo).cache);
    }

    @Test
    void aViewThatWouldLeaveItsContainerIsRefusedWithItAndTravelsAlone() {
        ListMultimap<String, Integer> groups = ArrayListMultimap.create();
        groups.put("a", 1);
        for (Object view : List.of(groups.get("a"), groups.keySet(), groups.asMap())) {
            assertRefused(new Both<>(groups, view), ".*no longer follow.*Both.whole");
            assertRefused(new Both<>(view, groups), ".*no longer follow.*");
            assertEquals(view, copy(view));
        }
        LinkedHashMultimap<String, Integer> linked = LinkedHashMultimap.create(groups);
        assertRefused(new Both<>(linked, linked.get("a")), ".*no longer follow.*");
        assertEquals(Set.of(1), copy(linked.get("a")));
        TreeMultiset<Integer> counts = TreeMultiset.create(List.of(1, 5));
        assertRefused(new Both<>(counts, counts.headMultiset(3, BoundType.OPEN)), ".*no longer follow.*");
        assertEquals(groups, copy(groups));
    }

    /** Like fastutil's tables, whose entries and iterators are indexes. */
    @SuppressWarnings("serial")
    private static final class OpenHashSet extends AbstractSet<Integer> implements Serializable {
        transient int[] slots = {0, 7};

        private void readObject(ObjectInputStream stream) {
            slots = new int[] {7, 0};
        }

        @Override
        public Iterator<Integer> iterator() {
            return new Iterator<>() {
                int position = 1;

                @Override
                public boolean hasNext() {
                    return position < slots.length;
                }

                @Override
                public Integer next() {
                    return slots[position++];
                }
            };
        }

        @Override
        public int size() {
            return 1;
        }
    }

    @Test
    void aPositionInATableThatIsLaidOutAnewIsRefused() {
        assertRefused(new Both<>(1, new OpenHashSet().iterator()), ".*position in a table.*Both.part");
    }

    @Test
    void viewsThatCanFollowTheirContainersDo() {
        Table<String, String, Integer> table = HashBasedTable.create();
        table.put("r", "a", 1);
        var rows = copy(new Both<>(table, table.row("r")));
        rows.whole.put("r", "b", 2);
        assertEquals(Map.of("a", 1, "b", 2), rows.part);

        HashBiMap<String, Integer> ids = HashBiMap.create(Map.of("a", 1));
        var keys = copy(new Both<>(ids, ids.keySet()));
        keys.whole.put("b", 2);
        assertEquals(Set.of("a", "b"), keys.part);

        ImmutableMap<String, Integer> fixed = ImmutableMap.of("a", 1, "b", 2);
        assertEquals(new Both<>(fixed, ImmutableSet.of("a", "b")), copy(new Both<>(fixed, fixed.keySet())));
    }
}
