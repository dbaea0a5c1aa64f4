package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.reflect.Array;
import org.jspecify.annotations.Nullable;

final class ObjectArraySerializer extends Serializer<@Nullable Object[]> {
    @Override
    public void write(Kryo kryo, Output output, @Nullable Object[] array) {
        References references = ((GraphKryo) kryo).references;
        int id = references.enterWritten();
        output.writeVarInt(array.length, true);
        for (int i = 0; i < array.length; i++) {
            try {
                kryo.writeClassAndObject(output, array[i]);
            } catch (RuntimeException e) {
                throw NotEncodableException.of(array[i], e).via("element " + i);
            }
        }
        references.leave(id);
    }

    @Override
    public @Nullable Object[] read(Kryo kryo, Input input, Class<? extends @Nullable Object[]> type) {
        References references = ((GraphKryo) kryo).references;
        int id = references.enterRead();
        int length = input.readVarInt(true);
        Object twin = references.twin(id);
        Object[] array = (Object[]) (twin != null ? twin : Array.newInstance(type.getComponentType(), length));
        kryo.reference(array);
        for (int i = 0; i < array.length; i++) {
            array[i] = kryo.readClassAndObject(input);
        }
        references.leave(id);
        return array;
    }
}
