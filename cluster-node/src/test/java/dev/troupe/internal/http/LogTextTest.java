package dev.troupe.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.wire.SubmissionRequest;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class LogTextTest {
    private static final String TEXT = "aé€😀z😀€";

    /** A log whose files hold a few bytes each. */
    private static LogText.Reader inFilesOf(int size, byte[] log) {
        return offset -> new SubmissionRequest.Chunk(offset, Arrays.copyOfRange(log, (int) offset, (int)
                Math.min(log.length, (offset / size + 1) * size)));
    }

    @Test
    void followingTheOffsetsGivesTheWholeTextWhereverTheFilesEnd() throws InterruptedException {
        byte[] log = TEXT.getBytes(UTF_8);
        for (int size = 3; size <= log.length; size++) {
            StringBuilder read = new StringBuilder();
            for (long offset = 0; offset < log.length; ) {
                ReadRoutes.Log piece = LogText.read(offset, false, inFilesOf(size, log));
                assertTrue(piece.next() > offset);
                read.append(piece.text());
                offset = piece.next();
            }
            assertEquals(TEXT, read.toString());
        }
    }

    @Test
    void aTailBeginsWithAWholeCharacterAndLeavesOneThatIsHalfWritten() throws InterruptedException {
        byte[] log = TEXT.getBytes(UTF_8);
        assertEquals(
                new ReadRoutes.Log(10, 15, "z😀"),
                LogText.read(7, true, inFilesOf(12, Arrays.copyOf(log, log.length - 1))));
    }
}
