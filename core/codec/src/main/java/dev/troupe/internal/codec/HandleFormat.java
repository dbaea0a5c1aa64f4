package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;

/** Writes and reads the tokens of handles. */
public interface HandleFormat {
    /** Throws {@link SerializationException} if the handle cannot travel with this value. */
    void write(Handle handle, Output output);

    Handle read(Input input);
}
