package dev.troupe.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.TroupeException;
import org.junit.jupiter.api.Test;

class PrintedInPartTest {
    @Test
    void anOutputThatWasCutIsGivenOnlyToWhoeverAsksForItsEnd() {
        StreamTail tail = new StreamTail(4);
        tail.add("abcd".getBytes(UTF_8));
        assertEquals(0, tail.droppedBytes());
        tail.add("efghij".getBytes(UTF_8));
        PrintedInPart printed = new PrintedInPart("seq", tail.droppedBytes(), tail.toString(), "");

        String said = assertThrows(TroupeException.class, printed::stdout).getMessage();

        assertTrue(said.startsWith("seq printed 6 bytes more"), said);
        assertEquals("ghij", printed.stdoutTail());
    }
}
