package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SpareProcessTest {
    private static ProcessBuilder cat(String mark) {
        return new ProcessBuilder("sh", "-c", "read -r line", mark);
    }

    private static ProcessHandle prepare(SpareProcess spare, String mark) {
        spare.prepare(cat(mark));
        return Stream.generate(ProcessHandle.current()::children)
                .flatMap(children -> children)
                .filter(child ->
                        List.of(child.info().arguments().orElse(new String[0])).contains(mark))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void itServesOnlyTheSameCommandAndOnlyOnce() throws Exception {
        SpareProcess spare = new SpareProcess(Duration.ofHours(1));
        ProcessHandle first = prepare(spare, "spare-one");
        Process taken = spare.takeOrStart(cat("spare-one"));
        Process again = spare.takeOrStart(cat("spare-one"));
        ProcessHandle unfit = prepare(spare, "spare-two");
        ProcessBuilder other = cat("spare-two");
        other.environment().put("OTHER", "1");
        Process fresh = spare.takeOrStart(other);

        List.of(taken, again, fresh).forEach(Process::destroyForcibly);
        assertEquals(first.pid(), taken.pid());
        assertNotEquals(first.pid(), again.pid());
        assertNotEquals(unfit.pid(), fresh.pid());
        assertFalse(unfit.onExit().get(1, TimeUnit.MINUTES).isAlive());
    }
}
