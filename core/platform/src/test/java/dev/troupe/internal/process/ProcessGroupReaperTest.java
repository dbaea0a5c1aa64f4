package dev.troupe.internal.process;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.spawn.DetachedProcess;
import dev.troupe.internal.spawn.TroupeCommand;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProcessGroupReaperTest {
    static final class DiesAsItStarts {
        public static void main(String[] args) throws IOException {
            String value = UUID.randomUUID().toString();
            ProcessGroupReaper.Starter starter = () -> {
                ProcessBuilder builder = new ProcessBuilder("sh", "-c", "echo; exec sleep 600");
                builder.environment().put("MARK", value);
                Process program = builder.start();
                var _ = program.getInputStream().read();
                System.out.println(ProcessRecord.of(program.toHandle()).orElseThrow());
                Runtime.getRuntime().halt(9);
                return program;
            };
            var _ = args[0].equals("mark")
                    ? ProcessGroupReaper.start("MARK=" + value, starter)
                    : ProcessGroupReaper.startInSession(starter);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"mark", "session"})
    @EnabledOnOs(OS.LINUX)
    void aProgramEndsWithAnOwnerThatNeverLearntItsId(String foundBy) throws Exception {
        List<String> line = new ArrayList<>(List.of(OwnedProcess.SETSID.orElseThrow()));
        line.addAll(TroupeCommand.small(DiesAsItStarts.class));
        line.add(foundBy);
        Process owner = new ProcessBuilder(line).start();
        ProcessRecord program =
                ProcessRecord.parse(owner.inputReader().readLine()).orElseThrow();

        assertEquals(9, owner.waitFor());

        assertTrue(DetachedProcess.awaitEnd(List.of(program), Duration.ofMinutes(1)));
    }
}
