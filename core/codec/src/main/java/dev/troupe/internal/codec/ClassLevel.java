package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;

/** The part of an object's state that one class of its hierarchy declares. */
interface ClassLevel {
    void write(GraphKryo graph, Output output, Object object) throws Throwable;

    void read(GraphKryo graph, Input input, Object object) throws Throwable;
}
