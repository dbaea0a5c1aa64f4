package dev.troupe.internal.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.SerializationException;
import java.math.BigDecimal;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.Currency;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.GregorianCalendar;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Hashtable;
import java.util.LinkedHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.Stack;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.Vector;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

@SuppressWarnings({"JdkObsolete", "ArrayRecordComponent", "BoxingComparator"}) // Users' states have such things.
class StateFormatTest {
    private final StateFormat format = new StateFormat(getClass().getClassLoader(), null);

    private Object as(Class<?> now, Object value) {
        return format.read(format.write(value, value.getClass(), "it"), now, "it");
    }

    private String refusal(Executable step) {
        return assertThrows(SerializationException.class, step).getMessage();
    }

    enum Size {
        SMALL,
        LARGE
    }

    sealed interface Shape {}

    record Circle(double radius) implements Shape {}

    record Box<T>(T content, List<T> more) implements Shape {}

    private static Object any(Random random, int depth) {
        List<Object> parts = depth == 0
                ? List.of()
                : Stream.generate(() -> any(random, depth - 1))
                        .limit(random.nextInt(4))
                        .toList();
        Map<Object, Object> map = new LinkedHashMap<>();
        parts.forEach(part -> map.put(random.nextInt(), part));
        List<Object> choices = List.of(
                random.nextInt(),
                random.nextLong(),
                (short) 3,
                (byte) -1,
                Double.longBitsToDouble(random.nextLong()),
                random.nextFloat(),
                -0.0,
                Double.NaN,
                (char) random.nextInt(),
                "" + (char) random.nextInt() + "\ud800\"",
                true,
                new BigDecimal("1.10"),
                Size.LARGE,
                Instant.ofEpochMilli(random.nextInt()),
                ZonedDateTime.parse("2020-01-01T00:00+01:00[Europe/Paris]"),
                EnumSet.of(Size.SMALL),
                BitSet.valueOf(new long[] {random.nextLong()}),
                Locale.CANADA_FRENCH,
                URI.create("file:/a"),
                Currency.getInstance("EUR"),
                new GregorianCalendar(2020, 1, random.nextInt(28)),
                new Circle(random.nextGaussian()),
                Optional.of(parts));
        List<Object> containers = List.of(
                parts,
                new ArrayList<>(parts),
                new LinkedList<>(parts),
                new Vector<>(parts),
                new Hashtable<>(map),
                Collections.synchronizedMap(map),
                new HashSet<>(parts),
                map,
                new TreeMap<>(map),
                Map.copyOf(map),
                new Box<>(map, parts));
        List<Object> from = random.nextBoolean() ? choices : containers;
        return from.get(random.nextInt(from.size()));
    }

    @Test
    void generatedValuesComeBackEqual() {
        Random random = new Random(1);
        for (int i = 0; i < 2000; i++) {
            Object value = any(random, 3);
            assertEquals(value, format.read(format.write(value, Object.class, "it"), Object.class, "it"));
        }
    }

    record First(int count, String note, List<Circle> circles, Box<Float> box, long[] times) {}

    record Second(long count, List<Circle> circles, Box<Float> box, long[] times, boolean paid, Circle owner) {}

    record Multiplied(int count, List<String> notes) {}

    record Renamed(long total, String note) {}

    record Relabelled(int count, List<Circle> rings) {}

    static final class Third {
        double count;
        Map<String, Long> tags = Map.of("new", 1L);
    }

    private static final First FIRST =
            new First(3, "x", List.of(new Circle(1.5)), new Box<>(0.1f, List.of()), new long[] {7});

    @Test
    void theFormatIsJsonByNames() {
        assertEquals(
                "{\"count\":3,\"note\":\"x\",\"circles\":[\"List\",{\"radius\":1.5}],\"box\":{\"content\":0.1,\"more\":[\"List\"]},\"times\":[\"array\",\"\",7]}",
                new String(format.write(FIRST, First.class, "it"), UTF_8));
    }

    @Test
    void aFieldThatMayHaveBeenRenamedIsRefusedUnlessItHadNoValue() {
        String number = assertThrows(SerializationException.class, () -> as(Renamed.class, FIRST))
                .getMessage();
        String list = assertThrows(SerializationException.class, () -> as(Relabelled.class, FIRST))
                .getMessage();

        assertTrue(number.contains("'count' is gone, and 'total' is new"), number);
        assertTrue(list.contains("'circles' is gone, and 'rings' is new"), list);
        assertThrows(SerializationException.class, () -> as(Multiplied.class, FIRST));
        assertEquals(new Renamed(0, "x"), as(Renamed.class, new First(0, "x", null, null, null)));
    }

    @Test
    void fieldsCanComeGoAndWidenAndClassesChangeTheirNames() {
        Second second = (Second) as(Second.class, FIRST);
        Third third = (Third) as(Third.class, FIRST);

        assertEquals(new Second(3, FIRST.circles, FIRST.box, second.times, false, null), second);
        assertArrayEquals(FIRST.times, second.times);
        assertEquals("3.0 {new=1}", third.count + " " + third.tags);
    }

    record Narrow(byte count) {}

    record Wide(long count) {}

    record Texts(List<String> circles) {}

    record Nested(Box<String> box) {}

    @Test
    void whatNoLongerFitsIsNamed() {
        assertTrue(refusal(() -> as(Narrow.class, new Wide(300)))
                .contains("'count' was stored as the number 300, and is now declared as byte"));
        assertTrue(refusal(() -> as(Third.class, new Wide((1L << 60) + 1))).contains("'count'"));
        assertTrue(refusal(() -> as(Texts.class, FIRST)).contains("'circles'"));
        assertTrue(refusal(() -> as(Nested.class, FIRST)).contains("'box.content'"));
        assertTrue(refusal(() -> as(Circle.class, FIRST)).contains("[radius]"));
    }

    static final class Holder {
        static final Holder NONE = new Holder(null, null);
        final Object one;
        final transient Object other;

        Holder(Object one, Object other) {
            this.one = one;
            this.other = other;
        }
    }

    @Test
    void anObjectThatIsThereTwiceIsOneAndAConstantIsItself() {
        List<Object> shared = new ArrayList<>(List.of(Holder.NONE));
        Holder copy = (Holder) as(Holder.class, new Holder(shared, shared));

        assertSame(copy.one, copy.other);
        assertSame(Holder.NONE, ((List<?>) copy.one).getFirst());
    }

    @Test
    void aContainersOwnOrderIsKept() {
        Map<Integer, Integer> recent = new LinkedHashMap<>(4, 1, true);
        recent.put(1, 1);
        recent.put(2, 2);
        Set<Integer> descending = new TreeSet<>(Comparator.reverseOrder());
        descending.addAll(List.of(1, 2));
        Holder copy = (Holder) as(Holder.class, new Holder(recent, descending));

        assertEquals(1, ((Map<?, ?>) copy.one).get(1));
        assertEquals("{2=2, 1=1} [2, 1]", copy.one + " " + copy.other);
    }

    @Test
    void whatCouldComeBackChangedIsRefusedWithItsField() {
        List<Object> cycle = new ArrayList<>();
        cycle.add(cycle);
        for (Object part : List.of(
                cycle,
                (Runnable) () -> {},
                new TreeSet<>(Comparator.comparing(String::length)),
                Thread.currentThread(),
                new HashMap<>().keySet())) {
            assertTrue(refusal(() -> as(Holder.class, new Holder(1, part))).contains("its field 'other'"));
        }
    }

    record Shown(List<String> all, List<String> view, Map<String, Integer> byName) {}

    @Test
    void aViewStillShowsItsListAndKeepsItsOrder() {
        List<String> all = new ArrayList<>();
        Map<String, Integer> byName = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        byName.put("Bob", 1);
        Shown read = (Shown)
                as(Shown.class, new Shown(all, Collections.unmodifiableList(all), Collections.unmodifiableMap(byName)));
        read.all.add("x");
        assertEquals(List.of("x"), read.view);
        assertEquals(1, read.byName.get("bob"));
    }

    static final class Order {
        int left = 10;
        transient int fills = 4;
    }

    @Test
    void whatAnyContainerHoldsIsStillSharedWithTheRest() {
        Order order = new Order();
        Map<Integer, Order> bids = new TreeMap<>(Comparator.reverseOrder());
        bids.put(1, order);
        Stack<Order> undo = new Stack<>();
        undo.push(order);
        List<Object> containers = List.of(
                bids,
                undo,
                new EnumMap<>(Map.of(Size.SMALL, order)),
                new ArrayBlockingQueue<>(2, false, List.of(order)),
                Collections.synchronizedList(new ArrayList<>(List.of(order))),
                new AtomicReference<>(order));
        for (Object container : containers) {
            Holder first = (Holder) as(Holder.class, new Holder(container, order));
            Holder last = (Holder) as(Holder.class, new Holder(order, container));

            assertSame(first.other, contentOf(first.one), container::toString);
            assertSame(last.one, contentOf(last.other), container::toString);
            assertEquals(4, ((Order) first.other).fills);
        }
    }

    private static Object contentOf(Object container) {
        return switch (container) {
            case Map<?, ?> map -> contentOf(map.values());
            case Iterable<?> all -> all.iterator().next();
            default -> ((AtomicReference<?>) container).get();
        };
    }

    @Test
    @SuppressWarnings("unchecked")
    void theJdksViewsStillFollowWhatTheyShow() {
        List<Integer> list = new ArrayList<>();
        Map<Integer, int[]> map = new ConcurrentHashMap<>();
        Holder lists = (Holder) as(Holder.class, new Holder(list, Collections.synchronizedList(list)));
        Holder maps = (Holder) as(Holder.class, new Holder(map.keySet(), map));

        ((List<Integer>) lists.one).add(1);
        ((Map<Integer, int[]>) maps.other).put(2, new int[] {7});
        assertEquals("[1] [2]", lists.other + " " + maps.one);
    }

    @Test
    @SuppressWarnings("unchecked")
    void aBlockingQueueStillWorks() {
        for (Queue<Integer> queue : List.<Queue<Integer>>of(
                new ArrayBlockingQueue<>(2),
                new LinkedBlockingQueue<>(),
                new LinkedBlockingDeque<>(),
                new PriorityBlockingQueue<>())) {
            queue.add(1);
            Queue<Integer> copy = (Queue<Integer>) as(Queue.class, queue);

            copy.add(2);

            assertEquals(List.of(1, 2), List.of(copy.remove(), copy.remove()));
        }
    }

    @SuppressWarnings("serial")
    static final class Recent extends LinkedHashMap<String, int[]> {
        transient int hits;
    }

    @Test
    void aSubclassOfTheJdksKeepsItsArraysAndIsRefusedIfItWouldLoseAField() {
        Recent recent = new Recent();
        recent.put("a", new int[] {7});
        assertArrayEquals(new int[] {7}, ((Recent) as(Recent.class, recent)).get("a"));

        recent.hits++;
        assertTrue(refusal(() -> as(Recent.class, recent)).contains("its field 'hits' is transient"));
    }

    record Money(long cents) {
        static final Money FEE = new Money(5);
    }

    record DearerMoney(long cents) {
        static final DearerMoney FEE = new DearerMoney(6);
    }

    @Test
    void aLiteralIsItselfAndSoIsARecordsConstantUntilItIsEdited() {
        Holder copy = (Holder) as(Holder.class, new Holder("open", Money.FEE));
        assertSame("open", copy.one);
        assertSame(Money.FEE, copy.other);

        byte[] stored = new String(format.write(Money.FEE, Money.class, "it"), UTF_8)
                .replace("$Money", "$DearerMoney")
                .getBytes(UTF_8);
        assertEquals(5, ((DearerMoney) format.read(stored, DearerMoney.class, "it")).cents());
        assertEquals(6, DearerMoney.FEE.cents());
    }

    record WithLast(Circle last, List<Shape> all) {}

    record WithoutLast(List<Shape> all) {}

    @Test
    void theFieldThatHasASharedObjectFirstCanGo() {
        Circle circle = new Circle(1);
        assertEquals(new WithoutLast(List.of(circle)), as(WithoutLast.class, new WithLast(circle, List.of(circle))));
    }

    static class Tariff {}

    @Test
    void aSubclassThatHasGoneAndMembersThatHaveBecomeEqualAreRefused() {
        byte[] gold = "[\"object\",\"Gold\",{}]".getBytes(StandardCharsets.UTF_8);
        assertTrue(refusal(() -> format.read(gold, Tariff.class, "it")).contains("no such class"));
        List<Integer> changed = new ArrayList<>();
        Set<List<Integer>> members = new HashSet<>(List.of(changed, List.of(1)));
        changed.add(1);
        assertTrue(refusal(() -> as(Set.class, members)).contains("have become equal"));
    }
}
