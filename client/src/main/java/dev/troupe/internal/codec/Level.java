package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;

/** The part of an object's state that one class of its hierarchy declares. */
interface Level {
    void write(Graph graph, Output output, Object object) throws Throwable;

    void read(Graph graph, Input input, Object object) throws Throwable;
}
