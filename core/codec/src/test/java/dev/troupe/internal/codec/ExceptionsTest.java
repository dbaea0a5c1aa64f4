package dev.troupe.internal.codec;

import static dev.troupe.internal.codec.Codecs.CODEC;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.wire.Thrown;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExceptionsTest {
    private static final class Holding extends RuntimeException {
        private static final long serialVersionUID = 1;
        final Object held;

        Holding(Object held, Throwable cause) {
            super("holding", cause);
            this.held = held;
        }
    }

    private static final class Unprintable extends RuntimeException {
        private static final long serialVersionUID = 1;

        @Override
        public String getMessage() {
            throw new IllegalStateException();
        }
    }

    private static Throwable travel(Throwable thrown) {
        return CODEC.revive(CODEC.capture(thrown));
    }

    private static String printed(Throwable thrown) {
        StringWriter text = new StringWriter();
        thrown.printStackTrace(new PrintWriter(text));
        return text.toString();
    }

    @Test
    void anExceptionKeepsItsClassFieldsCausesAndStack() {
        Holding thrown = new Holding(List.of(1), new UncheckedIOException(new NoSuchFileException("a.txt")));
        thrown.addSuppressed(
                new IllegalStateException("closing", new InvocationTargetException(new AssertionError("why"))));

        Holding revived = assertInstanceOf(Holding.class, travel(thrown));

        assertEquals(List.of(1), revived.held);
        assertEquals("a.txt", ((NoSuchFileException) revived.getCause().getCause()).getFile());
        assertInstanceOf(IllegalStateException.class, revived.getSuppressed()[0]);
        assertEquals(printed(thrown), printed(revived));
    }

    @Test
    void onlyTheLinkThatCannotTravelBecomesAStandIn() {
        Throwable thrown =
                new IllegalStateException("outer", new Holding(Thread.currentThread(), new IOException("root")));

        Throwable revived = travel(thrown);

        assertInstanceOf(IllegalStateException.class, revived);
        assertInstanceOf(RemoteException.class, revived.getCause());
        assertInstanceOf(IOException.class, revived.getCause().getCause());
        assertEquals(printed(thrown), printed(revived));
    }

    @Test
    void anExceptionWhoseClassIsMissingArrivesAsTextAndKeepsItsTypesOnTheNextHop() {
        Throwable thrown = new Holding(1, new IOException("root"));
        Thrown captured = CODEC.capture(thrown);

        Throwable revived = Codecs.STRANGER.revive(captured);

        assertInstanceOf(RemoteException.class, revived);
        assertEquals(printed(thrown), printed(revived));
        assertEquals(Holding.class.getName(), captured.types().getFirst());
        assertEquals(captured.types(), CODEC.capture(revived).types());
    }

    @Test
    void theJvmsExplanationOfANullPointerSurvives() {
        Throwable thrown = assertThrows(
                NullPointerException.class,
                () -> System.getProperty("no.such.property").length());

        assertNotNull(thrown.getMessage());
        assertEquals(
                thrown.getMessage(),
                assertInstanceOf(NullPointerException.class, travel(thrown)).getMessage());
    }

    @Test
    void aHugeChainIsBoundedAndKeepsBothEnds() {
        String huge = "\u20ac".repeat(100_000);
        Throwable thrown = new IOException("root");
        for (int i = 0; i < 2000; i++) {
            thrown = new IllegalStateException(huge, thrown);
        }

        Thrown captured = CODEC.capture(thrown);

        assertTrue(captured.encoded().length + 3 * captured.summary().length() <= 64 * 1024);
        assertInstanceOf(IllegalStateException.class, CODEC.revive(captured));
        assertTrue(printed(CODEC.revive(captured)).contains("java.io.IOException: root"));
    }

    @Test
    void oddExceptionsAndBrokenBytesNeverThrow() {
        Throwable first = new IllegalStateException("first");
        first.initCause(new IOException("second", first));

        assertEquals("second", travel(first).getCause().getMessage());
        assertEquals(Unprintable.class.getName(), travel(new Unprintable()).toString());
        assertEquals(
                "a.B: text",
                CODEC.revive(new Thrown(List.of("a.B"), "a.B: text", new byte[] {9, 1}))
                        .toString());
    }
}
