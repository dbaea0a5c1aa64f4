package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

final class LambdaFactories {
    private static final int MAX_REMEMBERED = 8192;

    private final ClassFinder classes;
    private final Map<Integer, LambdaFactory> byHash = new ConcurrentHashMap<>();

    LambdaFactories(ClassFinder classes) {
        this.classes = classes;
    }

    LambdaFactory read(Input input) {
        int hash = input.readInt();
        int length = input.readVarInt(true);
        LambdaFactory factory = byHash.get(hash);
        int start = input.position();
        if (factory != null && input.limit() - start >= length && factory.isFor(input.getBuffer(), start, length)) {
            input.setPosition(start + length);
            return factory;
        }
        byte[] names = input.readBytes(length);
        if (factory == null || !factory.isFor(names, 0, length)) {
            factory = new LambdaFactory(names, classes);
            if (byHash.size() >= MAX_REMEMBERED) {
                byHash.clear();
            }
            byHash.put(hash, factory);
        }
        return factory;
    }
}
