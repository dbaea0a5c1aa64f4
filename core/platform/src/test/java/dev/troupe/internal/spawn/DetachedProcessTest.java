package dev.troupe.internal.spawn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.internal.home.ProcessRecord;
import org.junit.jupiter.api.Test;

class DetachedProcessTest {
    @Test
    void aStopThatIsInterruptedLetsTheProcessFinishClosing() throws Exception {
        Process closing = new ProcessBuilder("sh", "-c", "trap '' TERM; echo; read -r line; exit 7").start();
        assertEquals('\n', closing.getInputStream().read());
        ProcessRecord record = ProcessRecord.of(closing.toHandle()).orElseThrow();

        Thread.currentThread().interrupt();
        assertThrows(InterruptedException.class, () -> DetachedProcess.stop(record));

        closing.getOutputStream().close();
        assertEquals(7, closing.waitFor());
    }
}
