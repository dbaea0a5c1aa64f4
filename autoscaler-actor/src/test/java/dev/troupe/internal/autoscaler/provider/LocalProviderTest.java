package dev.troupe.internal.autoscaler.provider;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.spawn.Folders;
import dev.troupe.provider.Launch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A script stands in for the node. It notes its pid and arguments, starts a child, and waits. */
class LocalProviderTest {
    private static final String NODE = "sleep 600 & echo $$ $! \"$@\" >>\"$0\"; wait";

    @TempDir
    Path folder;

    private LocalProvider provider() {
        return new LocalProvider(
                folder.resolve("state"),
                () -> List.of("/bin/sh", "-c", NODE, folder.resolve("starts").toString()));
    }

    private static Launch launch(String id) {
        return Launch.of(id, "small", Resources.cpus(1), List.of("--name=" + id));
    }

    private List<String[]> awaitStarts(int count) throws Exception {
        Path starts = folder.resolve("starts");
        while (!Files.exists(starts) || Files.readAllLines(starts).size() < count) {
            Thread.sleep(5);
        }
        return Files.readAllLines(starts).stream()
                .map(line -> line.split(" ", -1))
                .toList();
    }

    private static ProcessRecord process(String pid) {
        return ProcessHandle.of(Long.parseLong(pid)).flatMap(ProcessRecord::of).orElseThrow();
    }

    @AfterEach
    void stopAll() throws Exception {
        var _ = InstanceCleanup.stopAll(provider(), _ -> true);
    }

    @Test
    void launchesAtOnceStartOneProcessForEachIdOnItsOwnPorts() throws Exception {
        List<Callable<Object>> launches = IntStream.range(0, 12)
                .<Callable<Object>>mapToObj(i -> () -> {
                    provider().launch(launch("n" + i % 3));
                    return i;
                })
                .toList();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            for (Future<Object> each : threads.invokeAll(launches)) {
                each.get();
            }
        }

        assertEquals(Set.of("n0", "n1", "n2"), provider().running());
        assertEquals(
                3, awaitStarts(3).stream().map(words -> words[4]).distinct().count());
        assertEquals(Set.of("n0", "n1", "n2"), InstanceCleanup.stopAll(provider(), _ -> true));
        assertEquals(3, awaitStarts(3).size());
    }

    @Test
    void stopEndsTheNodeAndWhatItStartedAndALateLaunchStartsNothing() throws Exception {
        provider().launch(launch("a"));
        String[] start = awaitStarts(1).getFirst();
        List<ProcessRecord> family = List.of(process(start[0]), process(start[1]));

        provider().stop("a");
        provider().stop("b");
        provider().launch(launch("a"));
        provider().launch(launch("b"));

        assertFalse(family.stream().anyMatch(ProcessRecord::isAlive));
        assertEquals(Set.of(), provider().running());
    }

    @Test
    void aPidThatAnotherProcessNowHasIsNeitherListedNorSignalled() throws Exception {
        Process bystander = new ProcessBuilder("sleep", "600").start();
        try {
            Path record = Files.createDirectories(folder.resolve("state/a"));
            new BackgroundNode(record, new ProcessRecord(bystander.pid(), "earlier"), 10_000).write();

            assertEquals(Set.of(), provider().running());
            provider().stop("a");

            assertTrue(bystander.isAlive());
        } finally {
            bystander.destroyForcibly().waitFor();
        }
    }

    @Test
    void onlyTheLatestEndedLaunchesKeepTheirFoldersAndARunningOneAlways() throws Exception {
        provider().launch(launch("running"));
        for (int i = 0; i < 120; i++) {
            provider().stop("n" + i);
        }

        assertEquals(101, Folders.newestFirst(folder.resolve("state")).size());
        assertEquals(Set.of("running"), provider().running());
    }
}
