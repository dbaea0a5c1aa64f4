package dev.troupe.internal.wire;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import org.jspecify.annotations.Nullable;

/** How the values of one declared type are written. */
interface WireFormat {
    void write(Output output, @Nullable Object value);

    @Nullable
    Object read(Input input);
}
