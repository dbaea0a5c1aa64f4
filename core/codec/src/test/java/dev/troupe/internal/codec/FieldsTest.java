package dev.troupe.internal.codec;

import static dev.troupe.internal.codec.Codecs.CODEC;
import static dev.troupe.internal.codec.Codecs.copy;
import static dev.troupe.internal.codec.UserValuesTest.refusal;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Task;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

@SuppressWarnings("serial")
class FieldsTest {
    private static final class Plain {
        transient Object first;
        transient Object second;
    }

    private static final class Counting {
        transient int count;
        transient Object resource;
    }

    private static final class Declared implements Serializable {
        transient String cache = "filled";
    }

    static class Base {
        int id;
        Object resource = "made by the constructor";
    }

    private static final class Derived extends Base implements Serializable {
        private void readObject(ObjectInputStream stream) throws IOException, ClassNotFoundException {
            stream.defaultReadObject();
        }
    }

    private static final class Printed extends ByteArrayOutputStream implements Serializable {}

    private record Doubled(int value) {
        Doubled {
            value *= 2;
        }
    }

    private static Plain plain(Object first, Object second) {
        Plain plain = new Plain();
        plain.first = first;
        plain.second = second;
        return plain;
    }

    @Test
    void aTransientFieldTravelsWhetherOrNotItsClassIsSerializable() {
        Counting counting = new Counting();
        counting.count = 3;
        counting.resource = List.of(counting);

        Counting arrived = copy(counting);

        assertEquals(3, arrived.count);
        assertSame(arrived, ((List<?>) arrived.resource).getFirst());
        assertEquals("filled", copy(new Declared()).cache);
    }

    @Test
    void aTransientFieldThatLeadsToWhatCannotTravelIsLeftOutWhole() {
        List<Plain> all = IntStream.range(0, 200)
                .mapToObj(i -> plain(plain(new WeakReference<>(List.of(i)), "inner"), "kept"))
                .toList();

        for (Plain arrived : copy(all)) {
            assertNull(arrived.first);
            assertEquals("kept", arrived.second);
        }
        assertNull(copy(plain(Thread.currentThread(), null)).first);
    }

    @Test
    void aNumberThatMayDescribeWhatWasLeftOutIsRefused() {
        Counting counting = new Counting();
        counting.resource = Thread.currentThread();
        assertNull(copy(counting).resource);

        counting.count = 1;

        assertTrue(refusal(counting).matches(".*field resource cannot travel.*field count.*"));
    }

    @Test
    void whatIsInheritedFromAClassThatIsNotSerializableTravelsOrIsRefused() {
        Derived derived = new Derived();
        derived.id = 4;
        derived.resource = Thread.currentThread();

        assertEquals(4, copy(derived).id);
        assertEquals("made by the constructor", copy(derived).resource);
        assertTrue(refusal(new Printed()).contains("ByteArrayOutputStream"));
    }

    @Test
    void aRecordWhoseConstructorWouldChangeItAgainIsRefused() {
        assertTrue(refusal(new Doubled(1)).contains("field value"));
    }

    @Test
    void aNanKeepsItsBits() {
        double missing = Double.longBitsToDouble(0x7ff80000000007a2L);
        float small = Float.intBitsToFloat(0xffc00123);

        for (double arrived : List.of(copy(missing), copy(List.of(missing)).getFirst())) {
            assertEquals(0x7ff80000000007a2L, Double.doubleToRawLongBits(arrived));
        }
        for (float arrived : List.of(copy(small), copy(List.of(small)).getFirst())) {
            assertEquals(0xffc00123, Float.floatToRawIntBits(arrived));
        }
    }

    @Test
    void aLambdaIsFoundInTheSetThatHeldIt() {
        int captured = new Random(1).nextInt();
        Task<Integer> listener = () -> captured;

        List<Object> both = copy(List.of(new HashSet<>(List.of(listener)), listener));

        assertTrue(((Set<?>) both.get(0)).contains(both.get(1)));
    }

    @Test
    void aSnapshotKeepsWhatWasCapturedAndWhatAnInputSharesWithIt() throws Exception {
        Object key = new Plain();
        double[] large = new double[10_000];
        Map<Object, Object> table = new HashMap<>(Map.of(key, large));
        FunctionSnapshot snapshot = CODEC.snapshot((Task<Object>) () -> table);
        large[0] = 1;
        table.clear();

        Object[] arrived = snapshot.send(function -> copy(new Object[] {function, key}));

        Map<?, ?> captured = (Map<?, ?>) ((Task<?>) arrived[0]).call();
        assertEquals(0, ((double[]) captured.get(arrived[1]))[0]);
    }
}
