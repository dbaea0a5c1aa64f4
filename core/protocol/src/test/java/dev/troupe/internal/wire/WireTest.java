package dev.troupe.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class WireTest {
    static List<Class<?>> messages() {
        return recordsOf(Message.class);
    }

    @ParameterizedTest
    @MethodSource("messages")
    void everyMessageSurvivesTheWire(Class<?> type) throws Exception {
        for (int seed = 0; seed < 30; seed++) {
            Message sent = (Message) sample(type, new SplittableRandom(seed), 0);
            byte[] bytes = Wire.encode(List.of(sent, sent));

            assertEquals(contentOf(List.of(sent, sent)), contentOf(Wire.decode(bytes, 0, bytes.length)));
        }
    }

    @Test
    void tasksThatDifferInAnyOnePartSurviveInOneBatch() throws Exception {
        var parts = ToProcess.Run.class.getRecordComponents();
        for (int seed = 0; seed < 30; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            Object[] values = new Object[parts.length];
            List<ToProcess> runs = new ArrayList<>();
            for (int step = 0; step < 200; step++) {
                Object other = sample(ToProcess.Run.class, random, 0);
                int changed = random.nextInt(parts.length);
                for (int i = 0; i < parts.length; i++) {
                    if (step == 0 || i == changed) {
                        values[i] = parts[i].getAccessor().invoke(other);
                    } else if (parts[i].getName().equals("arguments")) {
                        values[i] = List.of();
                    } else if (parts[i].getName().equals("function")) {
                        byte[] function = new byte[random.nextInt(1500)];
                        random.ints(random.nextInt(2), 0, 1500)
                                .filter(at -> at < function.length)
                                .forEach(at -> function[at] = 1);
                        values[i] = new Payload.Inline(function, List.of());
                    }
                }
                runs.add((ToProcess) ToProcess.Run.class.getConstructors()[0].newInstance(values));
            }
            List<Message> sent = List.of(new ToNode.Deliver(new WorkerId(1), runs));
            byte[] bytes = Wire.encode(sent);

            assertEquals(contentOf(sent), contentOf(Wire.decode(bytes, 0, bytes.length)), "seed " + seed);
            assertTrue(bytes.length < Wire.encode(runs).length, "seed " + seed);
        }
    }

    @Test
    void aMessageThatIsCutShortIsRefused() {
        byte[] bytes = Wire.encode(List.of(new ToJob.WorkerLost(new WorkerId(7), "it exited", ToJob.Loss.CRASHED)));

        for (int length = 1; length < bytes.length; length++) {
            int cut = length;
            assertThrows(WireException.class, () -> Wire.decode(bytes, 0, cut));
        }
    }

    @Test
    void theShapeOfTheRecordsChangesOnlyWithTheVersion() {
        Map<String, String> shapes = new TreeMap<>();
        describe(Message.class, shapes);
        CRC32 digest = new CRC32();
        digest.update(shapes.toString().getBytes(UTF_8));

        assertEquals(
                "version 9 has shape ab17695e",
                "version " + Wire.VERSION + " has shape " + Long.toHexString(digest.getValue()),
                "a wire record has changed: raise Wire.VERSION, and then put the new pair here");
    }

    private static void describe(Type type, Map<String, String> shapes) {
        if (type instanceof ParameterizedType generic) {
            Stream.of(generic.getActualTypeArguments()).forEach(argument -> describe(argument, shapes));
        } else if (type instanceof Class<?> each && each.isEnum()) {
            shapes.put(each.getName(), Arrays.toString(each.getEnumConstants()));
        } else if (type instanceof Class<?> each && each.isRecord()) {
            List<Type> parts = Stream.of(each.getRecordComponents())
                    .map(RecordComponent::getGenericType)
                    .toList();
            if (shapes.put(
                            each.getName(),
                            parts.stream().map(Type::getTypeName).toList().toString())
                    == null) {
                parts.forEach(part -> describe(part, shapes));
            }
        } else if (type instanceof Class<?> each && each.isSealed()) {
            shapes.put(each.getName(), recordsOf(each).toString());
            recordsOf(each).forEach(record -> describe(record, shapes));
        }
    }

    private static List<Class<?>> recordsOf(Class<?> type) {
        return !type.isSealed()
                ? List.of(type)
                : Stream.of(type.getPermittedSubclasses())
                        .flatMap(each -> recordsOf(each).stream())
                        .distinct()
                        .sorted(Comparator.comparing(Class::getName))
                        .toList();
    }

    private static Object sample(Type type, SplittableRandom random, int depth) throws ReflectiveOperationException {
        if (type instanceof ParameterizedType generic) {
            Type[] arguments = generic.getActualTypeArguments();
            List<Object> elements = new ArrayList<>();
            Map<Object, Object> entries = new LinkedHashMap<>();
            for (int left = depth > 5 ? 0 : random.nextInt(3); left > 0; left--) {
                elements.add(sample(arguments[0], random, depth + 1));
                entries.put(elements.getLast(), sample(arguments[arguments.length - 1], random, depth + 1));
            }
            return arguments.length == 1 ? elements : entries;
        }
        Class<?> raw = (Class<?>) type;
        if (raw.isRecord()) {
            return sampleRecord(raw, random, depth);
        } else if (raw.isSealed()) {
            return sample(recordsOf(raw).get(random.nextInt(recordsOf(raw).size())), random, depth);
        } else if (raw.isEnum()) {
            return raw.getEnumConstants()[random.nextInt(raw.getEnumConstants().length)];
        }
        return switch (raw.getSimpleName()) {
            case "long", "Long" -> random.nextLong() >> random.nextInt(64);
            case "int", "Integer" -> random.nextInt() >> random.nextInt(32);
            case "double", "Double" -> random.nextGaussian();
            case "boolean", "Boolean" -> random.nextBoolean();
            case "String" -> "naïve-" + random.nextInt();
            case "byte[]" -> Long.toString(random.nextLong()).getBytes(UTF_8);
            default -> throw new AssertionError("no sample of " + raw);
        };
    }

    private static Object sampleRecord(Class<?> type, SplittableRandom random, int depth)
            throws ReflectiveOperationException {
        RecordComponent[] components = type.getRecordComponents();
        Object[] values = new Object[components.length];
        for (int i = 0; i < values.length; i++) {
            boolean absent =
                    components[i].getAnnotatedType().isAnnotationPresent(Nullable.class) && random.nextBoolean();
            values[i] = absent ? null : sample(components[i].getGenericType(), random, depth + 1);
        }
        if (type == GroupSpec.class) {
            // It refuses most lists of bundles that chance would give it.
            values[1] = List.of(new Amounts(Map.of(Amounts.CPU, random.nextLong(1, Long.MAX_VALUE))));
        }
        return type.getDeclaredConstructor(
                        Stream.of(components).map(RecordComponent::getType).toArray(Class<?>[]::new))
                .newInstance(values);
    }

    /** Records compare their arrays by identity, so they are compared as lists of what they hold. */
    private static Object contentOf(Object value) throws ReflectiveOperationException {
        List<Object> content = new ArrayList<>();
        if (value instanceof Record) {
            content.add(value.getClass());
            for (RecordComponent component : value.getClass().getRecordComponents()) {
                content.add(contentOf(component.getAccessor().invoke(value)));
            }
        } else if (value instanceof List<?> list) {
            for (Object element : list) {
                content.add(contentOf(element));
            }
        } else {
            return value instanceof byte[] bytes ? Arrays.toString(bytes) : value;
        }
        return content;
    }
}
