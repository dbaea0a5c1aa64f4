package dev.troupe.it.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.cache.TaskCache;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.entity.StoredPartialValues;
import dev.troupe.internal.spawn.FreePorts;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Opens what earlier releases stored. Each sample is a folder in which a head ran {@code Stored.java} once, with what
 * that printed. The program makes up its values, so it prints the same again only if it finds them all.
 */
@Tag("slow")
class StoredFormatsTest {
    @ParameterizedTest
    @ValueSource(strings = "1")
    void aJournalAnExperimentAndATaskCacheOpenWhole(String sample, @TempDir Path folder) throws Exception {
        Path samples = Commands.CHECKOUT.resolve("integration-tests/samples");
        Commands user = new Commands(folder, folder.resolve("home"));
        user.run("cp", "-R", samples.resolve(sample) + "/.", ".");
        Path troupe = Commands.CHECKOUT.resolve("bin/troupe");
        List<String> quickly = List.of(
                "env",
                "TROUPE_NO_BUILD=1",
                "TROUPE_NO_AOT=1",
                "TROUPE_JAVA_OPTS=-XX:TieredStopAtLevel=1",
                troupe.toString());
        Process head = startHead(user, quickly);
        try {
            String address = head.inputReader(UTF_8).readLine().replace("ready ", "");

            List<String> then = Files.readAllLines(folder.resolve("printed.txt"));
            List<String> now = user.run(line(quickly, "run", "--cluster=" + address, "Stored.java"))
                    .out()
                    .lines()
                    .filter(printed -> !printed.startsWith("[task "))
                    .toList();

            assertEquals(then.size(), now.size());
            for (int number = 0; number < then.size(); number++) {
                // The keys of the task cache's first format left out too much, so its results are made anew.
                boolean cached = number >= 2 && number <= 4;
                assertEquals(!cached, then.get(number).equals(now.get(number)), now.get(number));
            }
        } finally {
            head.destroy();
            head.waitFor();
        }
    }

    /** The sample is from the Secret that the Helm chart makes. */
    @Test
    void credentialsFromHelmAreWholeAndStaySoWhenExported() throws Exception {
        Path sample = Commands.CHECKOUT.resolve("integration-tests/samples/credentials-2");
        Credentials exported = Credentials.parse(CredentialsFile.read(sample).export(), "an export");

        exported.tls().check();
        assertEquals(Files.readString(sample.resolve("read-only-token")), exported.readOnlyToken());
    }

    @Test
    void anArraysResultsAreFoundAgain(@TempDir Path folder) throws Exception {
        Commands user = new Commands(folder, folder.resolve("home"));
        user.run("cp", "-R", Commands.CHECKOUT.resolve("integration-tests/samples/map-1") + "/.", ".");
        String summary = Files.readString(folder.resolve("results/summary.csv"));
        assertEquals(
                "troupe: 2 of 2 succeeded (2 in earlier runs); see results/summary.csv\n",
                user.run(
                                "env",
                                "TROUPE_NO_BUILD=1",
                                Commands.CHECKOUT.resolve("bin/troupe"),
                                "map",
                                "--range=1-2",
                                "echo",
                                "{}")
                        .err());
        assertEquals(summary, Files.readString(folder.resolve("results/summary.csv")));
    }

    /** The sample is the state of a head on which {@code Durable.java} has run as a durable job, with what that printed. */
    @Test
    void aDurableJobIsResumedWithAllItsResults(@TempDir Path folder) throws Exception {
        Commands user = new Commands(folder, folder.resolve("home"));
        user.run("cp", "-R", Commands.CHECKOUT.resolve("integration-tests/samples/durable-1") + "/.", ".");
        List<String> troupe = List.of(
                "env",
                "TROUPE_NO_BUILD=1",
                "TROUPE_NO_AOT=1",
                "TZ=UTC",
                "LC_ALL=C.UTF-8",
                "TROUPE_JAVA_OPTS=-XX:TieredStopAtLevel=1 -Dtroupe.jobs.keep-succeeded=36500d",
                Commands.CHECKOUT.resolve("bin/troupe").toString());
        Process head = startHead(user, troupe);
        try {
            String cluster = head.inputReader(UTF_8).readLine().replace("ready ", "--cluster=");
            user.run(line(troupe, "resume", cluster, "sample"));
            String printed = Files.readString(folder.resolve("printed.txt"));
            assertEquals(
                    printed + printed,
                    user.run(line(troupe, "logs", cluster, "-f", "sample"))
                            .out()
                            .replaceAll("(?m)^troupe: .*\n", ""));
        } finally {
            head.destroy();
            head.waitFor();
        }
    }

    /** The sample is the state of a head on which {@code Kept.java} has left entities, one with a call that it has yet to make. */
    @Test
    void entitiesOpenWithTheirStatesTheirRequestsAndTheirUnfinishedCalls(@TempDir Path folder) throws Exception {
        Commands user = new Commands(folder, folder.resolve("home"));
        user.run("cp", "-R", Commands.CHECKOUT.resolve("integration-tests/samples/entities-1") + "/.", ".");
        List<String> troupe = List.of(
                "env",
                "TROUPE_NO_BUILD=1",
                "TROUPE_NO_AOT=1",
                "LC_ALL=C.UTF-8",
                "TROUPE_JAVA_OPTS=-XX:TieredStopAtLevel=1",
                Commands.CHECKOUT.resolve("bin/troupe").toString());
        Process head = startHead(user, troupe);
        try {
            String cluster = head.inputReader(UTF_8).readLine().replace("ready ", "--cluster=");

            assertEquals(
                    Files.readString(folder.resolve("printed.txt")),
                    user.run(line(troupe, "run", cluster, "Kept.java")).out());
        } finally {
            head.destroy();
            head.waitFor();
        }
    }

    @Test
    void theMarkOfAnObjectThatWasSentInPartIsFound() throws IOException {
        Path sample = Commands.CHECKOUT.resolve("integration-tests/samples/sent-in-part-1");
        String shape = "Order(count, item)";

        assertEquals(shape, Files.readString(sample.resolve(StoredPartialValues.nameOf(shape))));
    }

    /** A key has the JDK and the time zone in it, so no program would find this entry everywhere. */
    @Test
    void anEntryOfTheTaskCachesSecondFormatOpensWhole(@TempDir Path folder) throws Exception {
        Path sample = Commands.CHECKOUT.resolve("integration-tests/samples/task-cache-2");
        String entry = sample.toFile().list()[0];
        Files.copy(sample.resolve(entry), folder.resolve(entry));
        TaskCache cache = new TaskCache(folder, 1 << 20);

        try (Arena arena = Arena.ofConfined()) {
            ValueCodec codec = new ValueCodec(getClass().getClassLoader(), null);
            assertEquals(
                    List.of("first", "second"),
                    cache.read(entry, arena).stream()
                            .map(bytes -> codec.decode(bytes.toArray(ValueLayout.JAVA_BYTE)))
                            .toList());
        }
        assertTrue(cache.describeNearest(entry).orElseThrow().contains(" class+S\n"));
    }

    private static Process startHead(Commands user, List<String> troupe) throws IOException {
        return user.command(line(
                        troupe,
                        "node",
                        "--head",
                        "--cpus=2",
                        "--state-dir=state",
                        "--object-store-memory=64m",
                        "--port=" + FreePorts.findFree(Set.of())))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    private static Object[] line(List<String> start, String... rest) {
        return Stream.concat(start.stream(), Stream.of(rest)).toArray();
    }
}
