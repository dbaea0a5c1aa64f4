package dev.troupe.internal.wire;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import org.jspecify.annotations.Nullable;

/** Writes a record's components in order. Each that is not primitive is preceded by whether it is present. */
final class RecordFormat implements WireFormat {
    private final Constructor<?> constructor;
    private final Method[] accessors;
    private final WireFormat[] formats;

    RecordFormat(Class<?> type) {
        RecordComponent[] components = type.getRecordComponents();
        accessors = new Method[components.length];
        formats = new WireFormat[components.length];
        Class<?>[] types = new Class<?>[components.length];
        for (int i = 0; i < components.length; i++) {
            types[i] = components[i].getType();
            accessors[i] = components[i].getAccessor();
            accessors[i].setAccessible(true);
            WireFormat format = WireFormats.of(components[i].getGenericType());
            formats[i] = types[i].isPrimitive() ? format : new WireFormats.NullableFormat(format);
        }
        try {
            constructor = type.getDeclaredConstructor(types);
            constructor.setAccessible(true);
        } catch (NoSuchMethodException e) {
            throw new IllegalArgumentException(type + " has no canonical constructor", e);
        }
    }

    @Override
    public void write(Output output, @Nullable Object value) {
        try {
            for (int i = 0; i < formats.length; i++) {
                formats[i].write(output, accessors[i].invoke(value));
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("cannot write a " + constructor.getName(), e);
        }
    }

    @Override
    public Object read(Input input) {
        @Nullable Object[] values = new Object[formats.length];
        for (int i = 0; i < formats.length; i++) {
            values[i] = formats[i].read(input);
        }
        try {
            return constructor.newInstance(values);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("cannot read a " + constructor.getName(), e);
        }
    }
}
