package dev.troupe.internal.wire;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import org.jspecify.annotations.Nullable;

interface WireFormat {
    void write(Output output, @Nullable Object value);

    @Nullable
    Object read(Input input);
}
