package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;

public interface HandleFormat {
    void write(Handle handle, Output output);

    Handle read(Input input);
}
