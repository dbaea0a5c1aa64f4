package dev.troupe.internal.process;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.spawn.DetachedProcess;
import dev.troupe.internal.spawn.TroupeCommand;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class ProcessGroupReaperTest {
    static final class DiesAsItStarts {
        public static void main(String[] args) throws IOException {
            String value = UUID.randomUUID().toString();
            var _ = ProcessGroupReaper.start("MARK=" + value, () -> {
                ProcessBuilder builder = new ProcessBuilder("sh", "-c", "echo; exec sleep 600");
                builder.environment().put("MARK", value);
                Process program = builder.start();
                var _ = program.getInputStream().read();
                System.out.println(ProcessRecord.of(program.toHandle()).orElseThrow());
                Runtime.getRuntime().halt(9);
                return program;
            });
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aProgramEndsWithAnOwnerThatNeverLearntItsId() throws Exception {
        Process owner = new ProcessBuilder(TroupeCommand.small(DiesAsItStarts.class)).start();
        ProcessRecord program =
                ProcessRecord.parse(owner.inputReader().readLine()).orElseThrow();

        assertEquals(9, owner.waitFor());

        assertTrue(DetachedProcess.awaitEnd(List.of(program), Duration.ofMinutes(1)));
    }
}
