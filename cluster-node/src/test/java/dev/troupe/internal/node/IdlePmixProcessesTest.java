package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class IdlePmixProcessesTest {
    private static ProcessBuilder host(String atTheEnd) {
        return new ProcessBuilder("sh", "-c", "while read -r line; do [ $line != end ] || " + atTheEnd + "; done");
    }

    private static CompletableFuture<String> begin(PmixProcess process) {
        return process.begin("folder", 1, _ -> {});
    }

    @Test
    void aProcessServesOneLaunchAtATimeAndOnlyItsOwnKind() throws Exception {
        IdlePmixProcesses idle = new IdlePmixProcesses(Duration.ofHours(1));
        PmixProcess first = idle.takeOrStart(host("echo ready"));
        var _ = begin(first);
        assertTrue(first.end());
        idle.keep(first);

        ProcessBuilder other = host("echo ready");
        other.environment().put("PMIX_HOSTNAME", "other");
        PmixProcess unlike = idle.takeOrStart(other);
        PmixProcess again = idle.takeOrStart(host("echo ready"));
        PmixProcess beside = idle.takeOrStart(host("echo ready"));

        List.of(unlike, again, beside).forEach(idle::keep);
        idle.close();
        assertNotSame(first, unlike);
        assertSame(first, again);
        assertNotSame(first, beside);
        assertFalse(first.canServe(host("echo ready")), "it has ended with its node");
    }

    @Test
    void oneThatExitsAtALaunchsEndIsNotReady() throws Exception {
        PmixProcess process = new PmixProcess(host("exit 0"));
        var _ = begin(process);

        assertFalse(process.end());
    }

    @Test
    void oneThatNobodyTakesIsKilled() throws Exception {
        PmixProcess process = new PmixProcess(host("echo ready"));
        CompletableFuture<String> exit = begin(process);

        new IdlePmixProcesses(Duration.ofMillis(1)).keep(process);

        assertEquals("the process that hosts libpmix has exited with code 137", exit.get(1, TimeUnit.MINUTES));
    }
}
