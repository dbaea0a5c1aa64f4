package dev.troupe.internal.state;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.esotericsoftware.kryo.kryo5.objenesis.ObjenesisStd;
import java.io.Serializable;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fields of one of the user's classes, by the names that they are stored under, and the way to make its objects. */
final class StateClass {
    private static final Set<String> OWN_FORM =
            Set.of("writeObject", "readObject", "writeReplace", "readResolve", "writeExternal");

    private static final ClassValue<Optional<StateClass>> ALL = new ClassValue<>() {
        @Override
        protected Optional<StateClass> computeValue(Class<?> type) {
            return hasOwnForm(type) ? Optional.empty() : Optional.of(new StateClass(type));
        }
    };

    final Class<?> type;
    final SequencedMap<String, Field> fields = new LinkedHashMap<>();

    /** The static fields that hold its own unchangeable objects, which code may compare with {@code ==}. */
    final List<Field> constants;

    private final @Nullable Constructor<?> constructor;

    private StateClass(Class<?> type) {
        this.type = type;
        for (Class<?> level = type; level != Object.class && level != Record.class; level = level.getSuperclass()) {
            for (Field field : level.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers())) {
                    field.setAccessible(true);
                    String name = field.getName();
                    while (fields.containsKey(name)) {
                        name = "super." + name;
                    }
                    fields.put(name, field);
                }
            }
        }
        boolean fixed = fields.values().stream().allMatch(field -> Modifier.isFinal(field.getModifiers()));
        constants = Stream.of(type.getDeclaredFields())
                .filter(field -> fixed && field.accessFlags().containsAll(Set.of(AccessFlag.STATIC, AccessFlag.FINAL)))
                .filter(field -> field.getType().isAssignableFrom(type) && field.trySetAccessible())
                .toList();
        List<Class<?>> parameters = type.isRecord()
                ? Stream.of(type.getRecordComponents())
                        .<Class<?>>map(RecordComponent::getType)
                        .toList()
                : List.of();
        constructor = Stream.of(type.getDeclaredConstructors())
                .filter(each -> List.of(each.getParameterTypes()).equals(parameters) && each.trySetAccessible())
                .findFirst()
                .orElse(null);
    }

    /** Returns nothing for a class of the JDK, or one that has a serialized form of its own, as its fields do not tell its value. */
    static Optional<StateClass> of(Class<?> type) {
        return ALL.get(type);
    }

    private static boolean hasOwnForm(Class<?> type) {
        if (type == Object.class || type.isInterface() || type.isArray() || type.isPrimitive()) {
            return true;
        }
        for (Class<?> level = type; level != Object.class && level != Record.class; level = level.getSuperclass()) {
            if (level.getModule().isNamed()
                    && !level.getModule().isOpen(level.getPackageName(), StateClass.class.getModule())) {
                return true;
            } else if (Serializable.class.isAssignableFrom(type) && declaresOwnForm(level)) {
                return true;
            }
        }
        return false;
    }

    static boolean declaresOwnForm(Class<?> level) {
        return Stream.of(level.getDeclaredMethods()).map(Method::getName).anyMatch(OWN_FORM::contains);
    }

    static @Nullable Object valueOf(Field field, @Nullable Object owner) {
        try {
            return field.get(owner);
        } catch (IllegalAccessException e) {
            throw new AssertionError("the field was made accessible", e);
        }
    }

    /** Makes an object with these fields. Others have what a constructor without parameters gives them, or else null or zero. */
    Object make(Map<String, @Nullable Object> values) {
        try {
            if (type.isRecord()) {
                return requireNonNull(constructor)
                        .newInstance(Stream.of(type.getRecordComponents())
                                .map(part -> values.containsKey(part.getName())
                                        ? values.get(part.getName())
                                        : Array.get(Array.newInstance(part.getType(), 1), 0))
                                .toArray());
            }
            Object made = constructor == null || values.size() == fields.size()
                    ? Blank.MAKER.newInstance(type)
                    : constructor.newInstance();
            for (Map.Entry<String, @Nullable Object> value : values.entrySet()) {
                requireNonNull(fields.get(value.getKey())).set(made, value.getValue());
            }
            return made;
        } catch (ReflectiveOperationException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            List<String> absent = fields.keySet().stream()
                    .filter(name -> !values.containsKey(name))
                    .toList();
            throw new Misfit(
                    "is refused by the constructor of " + type.getName()
                            + (absent.isEmpty() ? "" : ", and was stored without " + absent) + ": " + cause,
                    cause);
        }
    }

    /** Loaded only for a class that is no record. */
    private static final class Blank {
        static final ObjenesisStd MAKER = new ObjenesisStd(true);
    }
}
