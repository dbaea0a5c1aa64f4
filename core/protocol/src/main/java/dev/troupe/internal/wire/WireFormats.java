package dev.troupe.internal.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Derives a format from a declared type. No class name is on the wire, so a peer can make us build nothing but the
 * records that {@link Message} reaches.
 */
final class WireFormats {
    private static final ClassValue<WireFormat> BY_CLASS = new ClassValue<>() {
        @Override
        protected WireFormat computeValue(Class<?> type) {
            return derive(type);
        }
    };

    private WireFormats() {}

    static WireFormat of(Type type) {
        if (!(type instanceof ParameterizedType generic)) {
            return BY_CLASS.get((Class<?>) type);
        }
        Type[] arguments = generic.getActualTypeArguments();
        if (generic.getRawType().equals(List.class)) {
            return new ListFormat(of(arguments[0]));
        }
        if (generic.getRawType().equals(Map.class)) {
            return new MapFormat(of(arguments[0]), of(arguments[1]));
        }
        throw new IllegalArgumentException("no wire format for " + type);
    }

    private static WireFormat derive(Class<?> type) {
        if (type == long.class || type == Long.class) {
            return plain(Long.class, (out, value) -> out.writeVarLong(value, true), in -> in.readVarLong(true));
        } else if (type == int.class || type == Integer.class) {
            return plain(Integer.class, (out, value) -> out.writeVarInt(value, true), in -> in.readVarInt(true));
        } else if (type == double.class || type == Double.class) {
            return plain(Double.class, Output::writeDouble, Input::readDouble);
        } else if (type == boolean.class || type == Boolean.class) {
            return plain(Boolean.class, Output::writeBoolean, Input::readBoolean);
        } else if (type == String.class) {
            return plain(
                    String.class,
                    (out, text) -> writeBytes(out, text.getBytes(UTF_8)),
                    in -> new String(readBytes(in), UTF_8));
        } else if (type == byte[].class) {
            return plain(byte[].class, WireFormats::writeBytes, WireFormats::readBytes);
        } else if (type == RefId.class) {
            return plain(RefId.class, WireFormats::writeRef, WireFormats::readRef);
        } else if (type.isEnum()) {
            List<?> constants = List.of(type.getEnumConstants());
            return plain(
                    Object.class,
                    (out, value) -> out.writeByte(constants.indexOf(value)),
                    in -> constants.get(in.readByte()));
        } else if (type.isRecord()) {
            WireFormat written = BusyFormats.of(type);
            return written == null ? new RecordFormat(type) : written;
        } else if (type.isSealed()) {
            return new SealedFormat(type);
        }
        throw new IllegalArgumentException("no wire format for " + type);
    }

    static WireFormat listOf(Class<?> type) {
        return new ListFormat(of(type));
    }

    static RefId readRef(Input input) {
        return new RefId(input.readLong(), input.readLong(), input.readVarLong(true));
    }

    static void writeRef(Output output, RefId id) {
        output.writeLong(id.job());
        output.writeLong(id.origin());
        output.writeVarLong(id.number(), true);
    }

    static void writeBytes(Output output, byte[] bytes) {
        output.writeVarInt(bytes.length, true);
        output.writeBytes(bytes);
    }

    static byte[] readBytes(Input input) {
        return input.readBytes(readLength(input));
    }

    /** Each element takes a byte at least, so a false length cannot make us allocate more than was sent. */
    static int readLength(Input input) {
        int length = input.readVarInt(true);
        if (length < 0 || length > input.limit() - input.position()) {
            throw new IllegalArgumentException("a length of " + length + " runs past the end");
        }
        return length;
    }

    private static <T> WireFormat plain(Class<T> type, BiConsumer<Output, T> writer, Function<Input, T> reader) {
        return new WireFormat() {
            @Override
            public void write(Output output, @Nullable Object value) {
                writer.accept(output, type.cast(requireNonNull(value)));
            }

            @Override
            public Object read(Input input) {
                return reader.apply(input);
            }
        };
    }

    record NullableFormat(WireFormat present) implements WireFormat {
        @Override
        public void write(Output output, @Nullable Object value) {
            output.writeBoolean(value != null);
            if (value != null) {
                present.write(output, value);
            }
        }

        @Override
        public @Nullable Object read(Input input) {
            return input.readBoolean() ? present.read(input) : null;
        }
    }

    private record ListFormat(WireFormat element) implements WireFormat {
        @Override
        public void write(Output output, @Nullable Object value) {
            List<?> list = (List<?>) requireNonNull(value);
            output.writeVarInt(list.size(), true);
            for (int i = 0; i < list.size(); i++) {
                element.write(output, list.get(i));
            }
        }

        @Override
        public Object read(Input input) {
            int size = readLength(input);
            if (size == 0) {
                return List.of();
            }
            List<@Nullable Object> list = new ArrayList<>(size);
            for (int i = 0; i < size; i++) {
                list.add(element.read(input));
            }
            return list;
        }
    }

    private record MapFormat(WireFormat keys, WireFormat values) implements WireFormat {
        @Override
        public void write(Output output, @Nullable Object value) {
            Map<?, ?> map = (Map<?, ?>) requireNonNull(value);
            output.writeVarInt(map.size(), true);
            map.forEach((key, each) -> {
                keys.write(output, key);
                values.write(output, each);
            });
        }

        @Override
        public Object read(Input input) {
            Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
            for (int left = readLength(input); left > 0; left--) {
                map.put(keys.read(input), values.read(input));
            }
            return map;
        }
    }

    /** Writes which record it is, by its place among the type's records in order of name, and then the record. */
    private static final class SealedFormat implements WireFormat {
        private final List<Class<?>> records;
        private final Map<Class<?>, Integer> tags = new HashMap<>();

        /** Each is derived when it is first needed. Threads may race to that, as they get the same one. */
        private final @Nullable WireFormat[] formats;

        SealedFormat(Class<?> type) {
            records = recordsOf(type)
                    .distinct()
                    .sorted(Comparator.comparing(Class::getName))
                    .toList();
            records.forEach(each -> tags.put(each, tags.size()));
            formats = new WireFormat[records.size()];
        }

        private WireFormat formatOf(int tag) {
            WireFormat format = formats[tag];
            if (format == null) {
                format = BY_CLASS.get(records.get(tag));
                formats[tag] = format;
            }
            return format;
        }

        private static Stream<Class<?>> recordsOf(Class<?> type) {
            return type.isSealed()
                    ? Stream.of(type.getPermittedSubclasses()).flatMap(SealedFormat::recordsOf)
                    : Stream.of(type);
        }

        @Override
        public void write(Output output, @Nullable Object value) {
            int tag = requireNonNull(tags.get(requireNonNull(value).getClass()));
            output.writeVarInt(tag, true);
            formatOf(tag).write(output, value);
        }

        @Override
        public @Nullable Object read(Input input) {
            return formatOf(input.readVarInt(true)).read(input);
        }
    }
}
