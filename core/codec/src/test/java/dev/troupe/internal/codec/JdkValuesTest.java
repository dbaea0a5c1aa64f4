package dev.troupe.internal.codec;

import static dev.troupe.internal.codec.Codecs.copy;
import static dev.troupe.internal.codec.Codecs.copyThroughView;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import java.io.File;
import java.io.IOException;
import java.io.Serializable;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.Period;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JdkValuesTest {
    private record Plain(int number) {}

    private enum Shape {
        ROUND {
            @Override
            int corners() {
                return 0;
            }
        };

        abstract int corners();
    }

    static Stream<Object> values() {
        List<Plain> list = new ArrayList<>(List.of(new Plain(1), new Plain(2), new Plain(3)));
        TreeMap<String, Plain> map = new TreeMap<>(Map.of("a", new Plain(1), "b", new Plain(2)));
        return Stream.of(
                1,
                -2L,
                3.5,
                4.5f,
                (short) 5,
                (byte) 6,
                'c',
                true,
                "",
                "x",
                "h\u00e9\ud83d\ude00\ud800",
                "\u00e9a".repeat(50_000),
                list,
                list.subList(1, 3),
                list.reversed(),
                List.copyOf(list),
                Arrays.asList(1, null, "a"),
                Collections.unmodifiableList(list.subList(0, 2)),
                Collections.synchronizedList(list),
                Stream.of(1, null).toList(),
                Collections.emptyList(),
                Collections.nCopies(3, "a"),
                Set.of(1, 2, 3),
                map,
                map.keySet(),
                map.entrySet(),
                map.headMap("b"),
                map.descendingMap(),
                Map.copyOf(map),
                new HashMap<>(map),
                new HashMap<>(map).keySet(),
                new LinkedHashMap<>(map).reversed(),
                new ConcurrentHashMap<>(map),
                new ConcurrentSkipListMap<>(map),
                Collections.unmodifiableMap(map),
                Map.entry("k", new Plain(1)),
                new CopyOnWriteArrayList<>(list),
                new HashSet<>(list),
                new EnumMap<>(Map.of(DayOfWeek.MONDAY, new Plain(1))),
                new EnumMap<>(DayOfWeek.class),
                EnumSet.of(DayOfWeek.FRIDAY),
                Shape.ROUND,
                new ArrayList<>(List.of(Shape.ROUND, Shape.ROUND)),
                Optional.of(new Plain(1)),
                Optional.empty(),
                OptionalInt.of(1),
                OptionalLong.empty(),
                OptionalDouble.of(2),
                new UUID(1, 2),
                FileTime.fromMillis(5),
                URI.create("file:/a?b#c"),
                Path.of("a", "b"),
                new File("a"),
                UTF_8,
                Locale.CANADA_FRENCH,
                Instant.ofEpochSecond(1, 2),
                Duration.ofDays(2),
                LocalDate.of(2020, 2, 29),
                Period.ofMonths(3),
                ZonedDateTime.of(2020, 1, 2, 3, 4, 5, 6, ZoneId.of("Europe/Paris")),
                new BigDecimal("-1.2300"),
                BigInteger.TEN.pow(40),
                BitSet.valueOf(new long[] {5}),
                InetAddress.getLoopbackAddress(),
                String.class,
                int.class,
                int[][].class,
                Thread.class,
                Resources.cpus(2).with("GPU", 0.5));
    }

    @Test
    void valuesArriveEqual() {
        values().forEach(value -> {
            assertEquals(value, copy(value), value.getClass().getName());
            assertEquals(value, copyThroughView(value), value.getClass().getName());
        });
        assertEquals(values().toList(), copyThroughView(values().toList()));
        assertNull(copy(null));
    }

    @Test
    void statefulValuesKeepTheirState() throws IOException {
        assertEquals("file:/a#b", copy(URI.create("file:/a#b").toURL()).toString());
        Random random = new Random(7);
        random.nextGaussian();
        LongAdder adder = new LongAdder();
        adder.add(4);

        assertEquals(copy(random).nextGaussian(), random.nextGaussian());
        assertEquals(4, copy(adder).sum());
        assertSame(ThreadLocalRandom.current(), copy(ThreadLocalRandom.current()));
        for (Object summary : List.of(
                IntStream.of(1, 4).summaryStatistics(),
                LongStream.empty().summaryStatistics(),
                IntStream.of(1, 4).asDoubleStream().summaryStatistics())) {
            assertEquals(summary.toString(), copy(summary).toString());
        }
        assertEquals(3, copy(new AtomicLong(3)).get());
        assertEquals(new Plain(1), copy(new AtomicReference<>(new Plain(1))).get());
        assertEquals("ab", copy(new StringBuilder("ab")).toString());
        assertTrue(copy(Pattern.compile("a+", Pattern.CASE_INSENSITIVE))
                .matcher("AA")
                .matches());
        assertEquals(List.of(1), List.copyOf(copy(new HashMap<>(Map.of("a", 1)).values())));
        assertEquals(0, copy(Shape.ROUND).corners());
    }

    @Test
    void collectionsKeepTheirOrderingAndTheirRefusals() {
        TreeSet<String> byLength =
                new TreeSet<>(Comparator.comparing((Function<String, Integer> & Serializable) String::length)
                        .reversed());
        byLength.addAll(List.of("a", "ccc"));
        Map<String, Integer> recent = new LinkedHashMap<>(4, 0.75f, true);
        recent.put("a", 1);
        recent.put("b", 2);

        TreeSet<String> sorted = copy(byLength);
        sorted.add("bb");
        Map<String, Integer> used = copy(recent);

        assertEquals(List.of("ccc", "bb", "a"), List.copyOf(sorted));
        assertEquals(1, used.get("a"));
        assertEquals(List.of("b", "a"), List.copyOf(used.keySet()));
        assertThrows(UnsupportedOperationException.class, () -> copy(List.of(1)).add(2));
    }
}
