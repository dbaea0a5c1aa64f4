package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectStreamClass;
import java.io.ObjectStreamField;
import java.io.Serializable;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a class's side of Java serialization against streams of our own. The objects that it writes so stay in the one
 * graph, where they may be shared, be handles, or not be {@link Serializable}.
 */
final class SerialLevel implements ClassLevel {
    /** What a level writes is a series of these items, so that its reader may leave some unread. */
    static final byte END = 0;

    static final byte FIELDS = 1;
    static final byte OBJECT = 2;
    static final byte DATA = 3;

    final Class<?> type;
    final List<ObjectStreamField> fields;

    /** The JDK gives neither for a class that declares {@code serialPersistentFields}. */
    private final @Nullable MethodHandle defaultWrite;

    private final @Nullable MethodHandle defaultRead;
    private final @Nullable MethodHandle write;
    private final @Nullable MethodHandle read;

    SerialLevel(Class<?> type) {
        this.type = type;
        fields = List.of(ObjectStreamClass.lookup(type).getFields());
        defaultWrite = SerialAccess.hook("defaultWriteObject", type);
        defaultRead = SerialAccess.hook("defaultReadObject", type);
        write = SerialAccess.hook("writeObject", type);
        read = SerialAccess.hook("readObject", type);
    }

    boolean isCustom() {
        return write != null || read != null;
    }

    /** Returns the position of a field, or -1. */
    int indexOf(String name) {
        for (int i = 0; i < fields.size(); i++) {
            if (fields.get(i).getName().equals(name)) {
                return i;
            }
        }
        return -1;
    }

    @Override
    public void write(GraphKryo graph, Output output, Object object) throws Throwable {
        SerialOutput stream = new SerialOutput(graph, output, object, this);
        if (write == null) {
            writeDefault(object, stream);
        } else {
            write.invokeExact(object, (Object) stream);
        }
        stream.end();
    }

    @Override
    public void read(GraphKryo graph, Input input, Object object) throws Throwable {
        SerialInput stream = new SerialInput(graph, input, object, this);
        try {
            if (read == null) {
                readDefault(object, stream);
            } else {
                read.invokeExact(object, (Object) stream);
            }
            Class<?> exact = object.getClass();
            if (type == HashSet.class && exact == LinkedHashSet.class) {
                ContainerMembers.checkSize(object, stream.objectsRead);
            } else if (type == HashMap.class && exact == LinkedHashMap.class) {
                ContainerMembers.checkSize(object, stream.objectsRead / 2);
            }
        } catch (IOException | RuntimeException e) {
            graph.overlook(object.getClass(), e);
        }
        stream.end();
    }

    /** Returns whether default serialization may be asked for fields that only the JDK's own streams can reach. */
    boolean needsJdkStreams() {
        return defaultWrite == null && !realFields().isEmpty();
    }

    void writeDefault(Object object, SerialOutput stream) throws Throwable {
        if (defaultWrite != null) {
            defaultWrite.invokeExact(object, (Object) stream);
            return;
        }
        for (Field field : realFields()) {
            field.setAccessible(true);
            stream.putFields().put(field.getName(), field.get(object));
        }
        stream.writeFields();
    }

    void readDefault(Object object, SerialInput stream) throws Throwable {
        // The fields are set only when all have been read. Until then, a second pass lends it those of the first.
        Object twin = stream.twin();
        if (type.isInstance(twin) && ClassLayout.isOpen(type)) {
            for (Field field : realFields()) {
                field.setAccessible(true);
                field.set(object, field.get(twin));
            }
        }
        if (defaultRead != null) {
            defaultRead.invokeExact(object, (Object) stream);
            return;
        }
        ObjectInputStream.GetField values = stream.readFields();
        for (Field field : realFields()) {
            field.setAccessible(true);
            field.set(object, values.get(field.getName(), field.get(object)));
        }
    }

    /** Returns the serializable fields that the class really has. */
    private List<Field> realFields() {
        return Stream.of(type.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()) && indexOf(field.getName()) >= 0)
                .filter(field -> fields.get(indexOf(field.getName())).getType() == field.getType())
                .toList();
    }
}
