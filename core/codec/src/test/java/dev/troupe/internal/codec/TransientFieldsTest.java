package dev.troupe.internal.codec;

import static dev.troupe.internal.codec.Codecs.CODEC;
import static dev.troupe.internal.codec.Codecs.copy;
import static dev.troupe.internal.codec.UserValuesTest.refusal;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.io.StringReader;
import java.time.DayOfWeek;
import java.util.ArrayList;
import java.util.EventObject;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntPredicate;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import javax.swing.tree.DefaultMutableTreeNode;
import org.junit.jupiter.api.Test;

@SuppressWarnings({"serial", "unused"})
class TransientFieldsTest {
    private static final Tally SHARED = new Tally();
    private static int salt;

    private static final class Service implements Serializable {
        final transient Logger log = Logger.getLogger("service");
        final transient ReentrantLock lock = new ReentrantLock();
        transient List<Object> seen = new ArrayList<>();
        transient int calls;
    }

    private static final class Client implements Serializable {
        transient StringReader connection;
        transient boolean open;
        transient long nativeHandle;

        StringReader connection() {
            if (!open) {
                connect();
            }
            return connection;
        }

        private void connect() {
            connection = new StringReader("reply");
            nativeHandle = 0x7f00;
            open = true;
        }
    }

    private static final class Filter implements Serializable {
        transient IntPredicate test;
        transient Runnable listener;

        boolean accepts(int number) {
            if (listener != null) {
                listener.run();
            }
            return test == null || test.test(number);
        }
    }

    private static final class Counted extends HashMap<String, String> {
        transient int hits;
    }

    private static final class Failure extends Exception {
        transient Object detail;
    }

    /** Its hash code differs from process to process, as one made from an enum's does. */
    private static final class Key implements Serializable {
        private int plain;
        private transient Integer boxed;
        private final transient int hash = Integer.parseInt("5");

        @Override
        public int hashCode() {
            if (plain == 0) {
                plain = salt;
            }
            if (boxed == null) {
                boxed = salt;
            }
            return plain + boxed + hash;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Key;
        }
    }

    private static final class Tally {
        transient int count;
    }

    private static final class Checked implements Serializable {
        transient int count;

        private void readObject(ObjectInputStream stream) throws IOException, ClassNotFoundException {
            stream.defaultReadObject();
        }
    }

    private static final class Slot {
        final DayOfWeek day;
        final int hash;

        Slot(DayOfWeek day) {
            this.day = day;
            hash = Objects.hash(day, 1);
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Slot that && day == that.day;
        }
    }

    @Test
    void aReadObjectThatRestoresNothingDoesNotCostTheTransientFields() {
        Checked checked = new Checked();
        checked.count = 2;

        assertEquals(2, copy(checked).count);
    }

    @Test
    void aKeyWhoseHashCodeWasFixedFromAnEnumsIsRefused() {
        Slot slot = new Slot(DayOfWeek.MONDAY);

        assertEquals(List.of(slot), copy(List.of(slot)));
        assertTrue(refusal(Map.of(slot, 1)).matches(".*Slot: it is a key.*"));
    }

    @Test
    void anEventThatWouldLoseItsSourceIsRefused() {
        assertTrue(refusal(new EventObject("button")).contains("source"));
    }

    @Test
    void whatTheJdksOwnFormWouldDropOrTurnIntoTextIsRefused() {
        assertEquals("leaf", copy(new DefaultMutableTreeNode("leaf")).getUserObject());
        assertTrue(refusal(new DefaultMutableTreeNode(new Object())).contains("userObject"));

        LogRecord logged = new LogRecord(java.util.logging.Level.INFO, "{0}");
        logged.setParameters(new Object[] {7});
        assertTrue(refusal(logged).contains("parameters"));
    }

    @Test
    void dataAndALockTravelBesideALoggerThatDoesNot() {
        Service service = new Service();
        service.calls = 3;
        service.seen.add(new Service());
        service.lock.lock();

        Service arrived = copy(service);

        assertEquals(3, arrived.calls);
        assertEquals(1, arrived.seen.size());
        assertTrue(!arrived.lock.isLocked() && arrived.lock.tryLock());
        assertNull(arrived.log);
    }

    @Test
    void aConnectionIsResetWithTheFlagThatSaysItIsOpen() throws Exception {
        Client client = new Client();
        assertEquals('r', client.connection().read());

        Client arrived = copy(client);

        assertEquals(0, arrived.nativeHandle);
        assertEquals('r', arrived.connection().read());
    }

    @Test
    void aFieldWhoseAbsenceWouldChangeAnAnswerIsRefused() {
        Filter filter = new Filter();
        filter.listener = () -> {};
        assertTrue(copy(filter).accepts(1));

        filter.test = number -> number > 1;

        assertTrue(refusal(filter).contains("field test cannot travel"));
    }

    @Test
    void theMethodsOfASuperclassDoNotSpeakForASubclass() {
        Counted counted = new Counted();
        counted.hits = 2;

        assertEquals(2, copy(counted).hits);
    }

    @Test
    void anExceptionKeepsItsTransientFieldsIfTheyFit() {
        Failure failure = new Failure();
        failure.detail = List.of(404);
        assertEquals(List.of(404), ((Failure) CODEC.revive(CODEC.capture(failure))).detail);

        failure.detail = new byte[1 << 20];

        assertNull(((Failure) CODEC.revive(CODEC.capture(failure))).detail);
    }

    @Test
    void aRememberedHashCodeIsWorkedOutAgainAndOneFromTheConstructorIsKept() {
        Key key = new Key();
        salt = 10;
        assertEquals(25, key.hashCode());
        salt = 20;

        assertEquals(45, copy(key).hashCode());
    }

    @Test
    void aStaticObjectWithTransientDataIsNotTakenForImmutable() {
        SHARED.count = 4;

        assertNotSame(SHARED, copy(SHARED));
        assertEquals(4, copy(SHARED).count);
    }
}
