package dev.troupe.it.simulator;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.List;
import java.util.stream.Stream;

/** An entity that remembers which operations it has had, in order. Each call returns all of it. */
record SimulatedAccount(long balance, List<Integer> history) {
    static final long OPENING_BALANCE = 100;

    static SimulatedAccount of(byte[] bytes) {
        if (bytes == null) {
            return new SimulatedAccount(OPENING_BALANCE, List.of());
        }
        IntBuffer numbers = ByteBuffer.wrap(bytes).asIntBuffer();
        return new SimulatedAccount(
                numbers.get(),
                Stream.generate(numbers::get).limit(numbers.remaining()).toList());
    }

    byte[] bytes() {
        ByteBuffer bytes =
                ByteBuffer.allocate(Integer.BYTES * (1 + history.size())).putInt((int) balance);
        history.forEach(bytes::putInt);
        return bytes.array();
    }

    /** A payment that the balance does not cover moves nothing. */
    SimulatedAccount after(EntityModel.Operation operation) {
        return new SimulatedAccount(
                balance + operation.amount() < 0 ? balance : balance + operation.amount(),
                Stream.concat(history.stream(), Stream.of(operation.id())).toList());
    }
}
