package dev.troupe.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class PrintedInPartTest {
    @Test
    void whoeverReadsAnOutputThatWasCutIsTold() {
        StreamTail tail = new StreamTail(4);
        tail.add("abcd".getBytes(UTF_8));
        assertEquals(0, tail.droppedBytes());
        tail.add("efghij".getBytes(UTF_8));
        ByteArrayOutputStream said = new ByteArrayOutputStream();
        PrintStream err = System.err;
        System.setErr(new PrintStream(said, true, UTF_8));
        try {
            assertEquals("ghij", new PrintedInPart("seq", tail.droppedBytes(), tail.toString(), "").stdout());
        } finally {
            System.setErr(err);
        }

        assertTrue(said.toString(UTF_8).contains("lacks the first 6 bytes that seq printed"));
    }
}
