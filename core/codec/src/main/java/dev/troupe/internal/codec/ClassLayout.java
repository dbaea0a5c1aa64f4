package dev.troupe.internal.codec;

import java.io.Externalizable;
import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EventObject;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the objects of one class travel. A class's serialization methods are honoured. Without them its fields are
 * copied, whether or not it is {@link Serializable}; only the JDK's closed classes need to be.
 *
 * @param replace gives the object to write in its place, which may be the same one
 * @param resolve the class's {@code readResolve}
 */
record ClassLayout(
        Form form, @Nullable MethodHandle replace, @Nullable MethodHandle resolve) {
    /**
     * Classes whose {@code writeReplace} gives JSON text or another class, so that a long would come back as an int, or
     * a number as a string; and one that would forget its value. They are matched by the end of their names, as
     * libraries shade them.
     */
    private static final List<String> LOSSY = List.of(
            ".jackson.databind.node.BaseJsonNode",
            ".gson.internal.LinkedTreeMap",
            ".gson.internal.LazilyParsedNumber",
            ".base.Suppliers$MemoizingSupplier");

    private static final ClassValue<ClassLayout> OF = new ClassValue<>() {
        @Override
        protected ClassLayout computeValue(Class<?> type) {
            if (losesInItsSerialForm(type) && isOpen(type)) {
                return new ClassLayout(
                        fields(type), MethodHandles.identity(Object.class), SerialAccess.hook("readResolve", type));
            }
            Form form = formOf(type);
            boolean serializable = Serializable.class.isAssignableFrom(type) && !(form instanceof Substituted);
            return new ClassLayout(
                    form,
                    serializable ? SerialAccess.hook("writeReplace", type) : null,
                    serializable ? SerialAccess.hook("readResolve", type) : null);
        }
    };

    sealed interface Form {}

    record Refused(String why) implements Form {}

    record Substituted(UnaryOperator<Object> substitute) implements Form {}

    record Components(List<Field> fields, Constructor<?> canonical) implements Form {}

    record External(Constructor<?> constructor) implements Form {}

    /** The state of each class in the hierarchy, from the top down. */
    record Levels(List<ClassLevel> levels, ExtraFields extra, Constructor<?> constructor, boolean hooked)
            implements Form {}

    static ClassLayout of(Class<?> type) {
        return OF.get(type);
    }

    /** Returns whether the class has a say in how it is read. */
    boolean hasOwnMethods() {
        return replace != null
                || resolve != null
                || form instanceof External
                || (form instanceof Levels levels && levels.hooked());
    }

    /** Returns whether reading an object does nothing but set its fields. */
    boolean isPlain() {
        return form instanceof Levels levels
                && levels.levels().stream().allMatch(FieldLevel.class::isInstance)
                && !hasOwnMethods();
    }

    private static Form formOf(Class<?> type) {
        if (isJdk(type) && Views.isReversed(type)) {
            return new Substituted(Views::substitute);
        }
        if (Thread.class.isAssignableFrom(type) || ClassLoader.class.isAssignableFrom(type)) {
            return tiedToProcess();
        }
        if (RebuiltContainers.isPosition(type)) {
            return new Refused(
                    "it is a position in a table that is laid out anew where it arrives; copy what it shows");
        }
        if (EventObject.class.isAssignableFrom(type)) {
            return new Refused("it would arrive without its source; send what it says in a record");
        }
        if (!isOpen(type) && !Serializable.class.isAssignableFrom(type) && type != Object.class) {
            UnaryOperator<Object> substitute = Substitutes.forType(type);
            if (substitute != null) {
                return new Substituted(substitute);
            }
            return type.isRecord() ? components(type) : tiedToProcess();
        }
        if (type.isRecord()) {
            return components(type);
        }
        if (Externalizable.class.isAssignableFrom(type)) {
            Constructor<?> constructor = SerialAccess.externalConstructor(type);
            return constructor == null
                    ? new Refused("it is Externalizable, but has no constructor without arguments")
                    : new External(constructor);
        }
        return levels(type);
    }

    private static boolean losesInItsSerialForm(Class<?> type) {
        return hierarchy(type).anyMatch(level -> LOSSY.stream().anyMatch(level.getName()::endsWith));
    }

    static Stream<Class<?>> hierarchy(Class<?> type) {
        return Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass);
    }

    /** Returns those of the open classes in a hierarchy. */
    static Stream<Field> transientFields(Class<?> type) {
        return hierarchy(type)
                .filter(ClassLayout::isOpen)
                .flatMap(level -> Stream.of(level.getDeclaredFields()))
                .filter(field -> Modifier.isTransient(field.getModifiers()));
    }

    private static Form fields(Class<?> type) {
        List<ClassLevel> levels = hierarchy(type)
                .filter(ClassLayout::isOpen)
                .<ClassLevel>map(level -> new FieldLevel(level, type))
                .toList();
        ExtraFields extra = new ExtraFields(type);
        hierarchy(type).filter(ClassLayout::isOpen).forEach(level -> extra.addTransient(level, true));
        return new Levels(levels.reversed(), extra, SerialAccess.blankConstructor(type), false);
    }

    private static Refused tiedToProcess() {
        return new Refused("its state cannot leave this process; make it inside the task, or mark its field transient");
    }

    private static Form components(Class<?> type) {
        if (!isOpen(type)) {
            return new Refused("its module does not open " + type.getPackageName());
        }
        try {
            List<Field> fields = new ArrayList<>();
            for (RecordComponent component : type.getRecordComponents()) {
                fields.add(type.getDeclaredField(component.getName()));
                fields.getLast().setAccessible(true);
            }
            Constructor<?> canonical = type.getDeclaredConstructor(
                    fields.stream().map(Field::getType).toArray(Class<?>[]::new));
            canonical.setAccessible(true);
            return new Components(fields, canonical);
        } catch (ReflectiveOperationException e) {
            return new Refused(e.toString());
        }
    }

    private static Form levels(Class<?> type) {
        boolean serializable = Serializable.class.isAssignableFrom(type);
        Constructor<?> serial = serializable ? SerialAccess.serialConstructor(type) : null;
        List<ClassLevel> levels = new ArrayList<>();
        ExtraFields extra = new ExtraFields(type);
        boolean resolved = serializable && SerialAccess.hook("readResolve", type) != null;
        boolean hooked = false;
        Class<?> below = type;
        for (Class<?> level = type;
                level != null && level != Object.class;
                below = level, level = level.getSuperclass()) {
            SerialLevel hooks = Serializable.class.isAssignableFrom(level) ? new SerialLevel(level) : null;
            hooked |= hooks != null && hooks.isCustom();
            if (isOpen(level)) {
                // The methods of a class, or of a subclass, may see to its transient fields.
                boolean restored =
                        hooked && (RebuiltContainers.isContainerClass(type) || FieldUse.restoresTransients(type));
                extra.addTransient(level, !restored && !resolved);
            }
            if (hooks != null) {
                if (!isOpen(type) && hooks.needsJdkStreams() && !holdsUsersObjects(type)) {
                    return new Substituted(Substitutes::serialized);
                }
                levels.addFirst(hooks.isCustom() || !isOpen(level) ? hooks : new FieldLevel(level, type));
            } else if (serial != null && (hooked || !isOpen(level))) {
                if (!hooked && isOpen(below) && hasState(level)) {
                    return inheritsClosedState(level);
                }
                // As in Java serialization, the rest is left to its constructor and to the subclass's methods. Those
                // of a collection fill it again. Those of another class may know nothing of what it has inherited.
                boolean refilled = Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type);
                for (Class<?> above = level;
                        !refilled && above != null && isOpen(above);
                        above = above.getSuperclass()) {
                    extra.addInherited(above);
                }
                break;
            } else if (isOpen(level)) {
                levels.addFirst(new FieldLevel(level, type));
            } else if (!Modifier.isAbstract(level.getModifiers())
                    || !FieldLevel.stateOf(level).isEmpty()) {
                return inheritsClosedState(level);
            }
        }
        return new Levels(levels, extra, serial != null ? serial : SerialAccess.blankConstructor(type), hooked);
    }

    private static boolean hasState(Class<?> type) {
        return hierarchy(type).anyMatch(level -> !FieldLevel.stateOf(level).isEmpty());
    }

    private static Refused inheritsClosedState(Class<?> level) {
        return new Refused("it extends " + level.getName() + ", whose state cannot leave this process");
    }

    private static boolean holdsUsersObjects(Class<?> type) {
        return Stream.of(Throwable.class, Collection.class, Map.class).anyMatch(kind -> kind.isAssignableFrom(type));
    }

    static boolean isOpen(Class<?> type) {
        // The JDK's own classes count as closed even when a flag opens them, so that both ends agree.
        return !isJdk(type) && type.getModule().isOpen(type.getPackageName(), ClassLayout.class.getModule());
    }

    static boolean isJdk(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null || loader.equals(ClassLoader.getPlatformClassLoader());
    }

    /** Returns null also for a caller's class that the version here of its outer class does not know. */
    static @Nullable Class<?> enclosingOf(Class<?> type) {
        try {
            return type.getEnclosingClass();
        } catch (IncompatibleClassChangeError _) {
            return null;
        }
    }
}
