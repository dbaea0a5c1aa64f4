package dev.troupe.internal.codec;

import static dev.troupe.internal.codec.Codecs.CODEC;
import static dev.troupe.internal.codec.Codecs.copy;
import static dev.troupe.internal.codec.Codecs.copyThroughView;
import static dev.troupe.internal.codec.UserValuesTest.refusal;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.internal.code.ClassPaths;
import dev.troupe.internal.code.UserLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class LambdasTest {
    private final Thread owner = Thread.currentThread();

    private static final class Looped {
        int number = 5;
        final Task<Integer> task = () -> number;
    }

    @Test
    void lambdasAndMethodReferencesTravel() throws Exception {
        long big = Long.parseLong("7");
        String text = String.valueOf(big);
        List<Integer> list = List.of(1, 2);
        Task<String> flat = () -> text + big;
        Task<String> nested = () -> flat.call() + list;
        Task<Integer> bound = list::size;
        Task<List<String>> constructor = ArrayList::new;

        assertEquals("77", copy(flat).call());
        assertEquals("77[1, 2]", copyThroughView(nested).call());
        assertEquals(2, copy(copy(bound)).call());
        assertEquals(List.of(), copy(constructor).call());
        assertEquals(5, copy(new Looped().task).call());
    }

    private static final class TwoTypes {
        static List<Object> references() {
            List<Object> seen = new ArrayList<>();
            return List.of(
                    (Task1<Integer, String>) Objects::toString,
                    (Task1<Long, String>) Objects::toString,
                    (Task1<Integer, Boolean>) seen::add,
                    (Task1<Long, Boolean>) seen::add);
        }
    }

    @Test
    @SuppressWarnings("unchecked")
    void oneMethodReferredToAtTwoTypesKeepsBoth() throws Exception {
        try (UserLoader loader = UserLoader.of(ClassPaths.of(getClass().getClassLoader()))) {
            ValueCodec worker = new ValueCodec(loader, Codecs.TOKENS);

            Object once = worker.decode(CODEC.encode(TwoTypes.references()).toBytes());
            var twice = (List<Task1<Object, Object>>)
                    worker.decode(worker.encode(once).toBytes());

            assertEquals("1", twice.get(0).call(1));
            assertEquals("2", twice.get(1).call(2L));
            assertEquals(true, twice.get(2).call(1));
            assertEquals(true, twice.get(3).call(2L));
        }
    }

    @Test
    void anAnonymousClassKeepsWhatItCaptured() throws Exception {
        assertEquals("kept", copy(constant("kept")).call());
    }

    private static Task<String> constant(String text) {
        return new Task<>() {
            @Override
            public String call() {
                return text;
            }
        };
    }

    @Test
    void aLambdaThatCapturesNothingIsEncodedAndMadeOnce() {
        Task<Integer> task = () -> 1;

        assertSame(CODEC.encode(task), CODEC.encode(task));
        assertSame(copy(task), copy(task));
    }

    @Test
    void aBadCaptureIsNamedByItsVariable() {
        long first = Long.parseLong("1");
        Thread worker = Thread.currentThread();

        String message = refusal((Task<String>) () -> first + worker.getName());

        assertTrue(message.contains("java.lang.Thread"), message);
        assertTrue(message.contains("variable `worker`, capture 2"), message);
        assertTrue(message.contains("LambdasTest.aBadCaptureIsNamedByItsVariable at line"), message);
    }

    @Test
    void aCapturedThisIsPointedOut() {
        String message = refusal((Task<String>) () -> owner.getName());

        assertTrue(message.matches(".*`this`.*LambdasTest.owner"), message);
    }

    @Test
    void aLambdaThatIsNotSerializableIsRefused() {
        Supplier<String> plain = () -> "a";

        String message = refusal((Task<String>) () -> plain.get());

        assertTrue(
                message.matches(".*java.util.function.Supplier lambda from .*LambdasTest.*variable `plain`.*"),
                message);
    }
}
