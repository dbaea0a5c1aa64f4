package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.internal.code.ClassFiles;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.constantpool.StringEntry;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The objects of any type that code compares with {@code ==}: those in {@code static final} fields, and string
 * literals. The code is the {@link CalledCode} of the values' classes and lambdas. A value that holds any is
 * written with them in front, where the reader puts its own in their place. Others pay nothing for each object.
 */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"})
final class Sentinels {
    private final Constants constants;
    private final Queue<Class<?>> unscanned = new ConcurrentLinkedQueue<>();

    /** By identity, and replaced whole. */
    private volatile Map<Object, Sentinel> known = new IdentityHashMap<>();

    /** Distant fields that could hold an object of a value, once the program has initialized their classes. Replaced whole. */
    private volatile Field[] awaited = {};

    // Guarded by this.
    private final Set<Class<?>> types = new HashSet<>(List.of(String.class));
    private final CalledCode called = new CalledCode();
    private final Set<Field> unread = new LinkedHashSet<>();
    private final Set<Field> distant = new LinkedHashSet<>();

    /** A literal has no field. */
    private record Sentinel(Object value, @Nullable Field field) {}

    private record Prefaced(List<Sentinel> sentinels, Object value) {}

    static final Class<?> PREFACED = Prefaced.class;

    Sentinels(Constants constants) {
        this.constants = constants;
    }

    void meet(Class<?> type) {
        unscanned.add(type);
    }

    boolean includes(@Nullable Object value) {
        return value instanceof String && !all(String.class).isEmpty() && known.containsKey(value);
    }

    /** Returns what to write in place of a value that has just been drafted: itself, unless it holds sentinels. */
    Object preface(Object value, References written) {
        if (all(null).isEmpty() || value instanceof Prefaced) {
            return value;
        }
        List<Sentinel> held = new ArrayList<>();
        Map<Object, Sentinel> all = known;
        if (written.writtenCount() < all.size()) {
            written.forEachWritten((object, _) -> {
                Sentinel sentinel = all.get(object);
                if (sentinel != null) {
                    held.add(sentinel);
                }
            });
        } else {
            all.forEach((object, sentinel) -> {
                if (written.idOf(object) >= 0) {
                    held.add(sentinel);
                }
            });
        }
        return held.isEmpty() ? value : new Prefaced(held, value);
    }

    /** Returns all that could be of a class, or of any, and perhaps more. */
    private Map<Object, Sentinel> all(@Nullable Class<?> type) {
        boolean stale = !unscanned.isEmpty();
        for (Field field : awaited) {
            stale = stale || ((type == null || field.getType().isAssignableFrom(type)) && isInitialized(field));
        }
        if (stale) {
            update();
        }
        return known;
    }

    private static boolean isInitialized(Field field) {
        return ClassFiles.isInitialized(field.getDeclaringClass());
    }

    private boolean mayBeInValue(Field field) {
        return types.stream().anyMatch(field.getType()::isAssignableFrom);
    }

    private void update() {
        Map<Object, Sentinel> found = new IdentityHashMap<>();
        List<Class<?>> batch = List.copyOf(unscanned);
        List<Field> due;
        synchronized (this) {
            types.addAll(batch);
            batch.forEach(
                    type -> called.visit(type, code -> scan(code, found, unread), code -> scan(code, found, distant)));
            add(found);
            // To read a field initializes its class, so that waits for an object that it could hold.
            // A distant class may never be used here, or need another machine, so it is left to the program.
            due = Stream.concat(unread.stream(), distant.stream().filter(Sentinels::isInitialized))
                    .filter(this::mayBeInValue)
                    .toList();
        }
        for (Field field : due) {
            Object value = Constants.valueOf(field);
            if (value != null && !(value instanceof Enum || value instanceof Handle)) {
                found.putIfAbsent(value, new Sentinel(value, field));
            }
        }
        synchronized (this) {
            add(found);
            due.forEach(unread::remove);
            due.forEach(distant::remove);
            awaited = distant.stream().filter(this::mayBeInValue).toArray(Field[]::new);
        }
        // Only now, or another thread would take the work for done.
        batch.forEach(unscanned::remove);
    }

    private void add(Map<Object, Sentinel> found) {
        Map<Object, Sentinel> all = new IdentityHashMap<>(found);
        all.putAll(known);
        known = all;
    }

    private void scan(List<Instruction> code, Map<Object, Sentinel> found, Set<Field> fields) {
        for (int i = 2; i < code.size(); i++) {
            if (code.get(i).opcode() == Opcode.IF_ACMPEQ || code.get(i).opcode() == Opcode.IF_ACMPNE) {
                note(code, i - 1, found, fields);
                int left = i - 1;
                for (int missing = 1; missing > 0 && left > 0; left--) {
                    missing += operandsOf(code.get(left)) - 1;
                }
                note(code, left, found, fields);
            }
        }
    }

    /** Returns how many values a step of an expression takes to make one. */
    private static int operandsOf(Instruction step) {
        return switch (step) {
            case InvokeInstruction call ->
                call.typeSymbol().parameterCount() + (call.opcode() == Opcode.INVOKESTATIC ? 0 : 1);
            case FieldInstruction access -> access.opcode() == Opcode.GETSTATIC ? 0 : 1;
            default ->
                switch (step.opcode().kind()) {
                    case LOAD, CONSTANT -> 0;
                    case ARRAY_LOAD, OPERATOR -> step.opcode() == Opcode.ARRAYLENGTH ? 1 : 2;
                    default -> 1;
                };
        };
    }

    /** A variable stands for each constant that its method assigns to it. */
    private void note(List<Instruction> code, int operand, Map<Object, Sentinel> found, Set<Field> fields) {
        note(code.get(operand), found, fields);
        if (code.get(operand) instanceof LoadInstruction load) {
            for (int i = 1; i < code.size(); i++) {
                if (code.get(i) instanceof StoreInstruction store && store.slot() == load.slot()) {
                    note(code.get(i - 1), found, fields);
                    if (i > 2 && code.get(i - 2).opcode() == Opcode.GOTO) {
                        note(code.get(i - 3), found, fields); // The first arm of a conditional.
                    }
                }
            }
        }
    }

    private void note(Instruction operand, Map<Object, Sentinel> found, Set<Field> fields) {
        if (operand instanceof ConstantInstruction.LoadConstantInstruction load
                && load.constantEntry() instanceof StringEntry text) {
            String literal = text.stringValue().intern();
            found.put(literal, new Sentinel(literal, null));
        } else if (operand instanceof FieldInstruction access && access.opcode() == Opcode.GETSTATIC) {
            Field field = constants.named(
                    access.owner().asInternalName().replace('/', '.'),
                    access.name().stringValue());
            if (field != null && Modifier.isFinal(field.getModifiers()) && !field.isEnumConstant()) {
                fields.add(field);
            }
        }
    }

    /** Writes the sentinels, and then the value, which refers to them by number. */
    static final class Preface extends Serializer<Object> {
        @Override
        public void write(Kryo kryo, Output output, Object object) {
            Prefaced prefaced = (Prefaced) object;
            output.writeVarInt(prefaced.sentinels.size(), true);
            for (Sentinel sentinel : prefaced.sentinels) {
                Field field = sentinel.field;
                kryo.writeClassAndObject(output, sentinel.value);
                output.writeVarInt(((GraphKryo) kryo).references.idOf(sentinel.value), true);
                output.writeString(
                        field == null ? "" : field.getDeclaringClass().getName());
                output.writeString(field == null ? "" : field.getName());
            }
            kryo.writeClassAndObject(output, prefaced.value);
        }

        @Override
        public @Nullable Object read(Kryo kryo, Input input, Class<?> type) {
            GraphKryo graph = (GraphKryo) kryo;
            for (int left = input.readVarInt(true); left > 0; left--) {
                Object copy = requireNonNull(graph.readClassAndObject(input));
                int id = input.readVarInt(true);
                String holder = input.readString();
                String name = input.readString();
                Field field = holder.isEmpty() ? null : graph.constants.named(holder, name);
                Object own =
                        holder.isEmpty() ? ((String) copy).intern() : field == null ? null : Constants.valueOf(field);
                if (own != null) {
                    graph.references.pin(id, own);
                    graph.reading().validateAtEnd(() -> check(own, copy, holder + "." + name), 0);
                }
            }
            return graph.readClassAndObject(input);
        }

        private static void check(Object own, Object copy, String name) {
            // A class that makes its own copies may make them of other fields.
            if (!GraphWalker.areAlike(own, copy)
                    && !(own.equals(copy) && ClassLayout.of(own.getClass()).hasOwnMethods())) {
                throw Constants.differs(name);
            }
        }
    }
}
