package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Open MPI on two nodes that have networks of their own, with a cable between them. */
@Tag("servers")
class OpenMpiNamespacesTest {
    @TempDir
    Path folder;

    private String log(String name) {
        return new Shell(folder, folder, "").read(name + ".log");
    }

    private Process troupe(Namespace site, String name, String line) throws IOException {
        return site.troupe(folder.resolve("home"), folder.resolve(name + ".log"), line.split(" "));
    }

    private Process exec(Namespace site, String deed) throws IOException {
        return troupe(
                site,
                deed,
                "exec --cluster 10.9.1.1:7400 --timeout 120 --host a:2,b:2 " + OpenMpi.optionsFor("cable")
                        + folder.resolve("ring") + " " + deed);
    }

    @Test
    void ranksTalkAbortAndEndWithTheirNode() throws Exception {
        OpenMpi.buildRing(new Shell(folder, folder, ""), OpenMpi.OWN);
        CredentialsFile.write(
                Files.createDirectory(folder.resolve("home")).resolve(CredentialsFile.NAME), CredentialsFile.fresh());
        try (Namespace a = new Namespace();
                Namespace b = new Namespace()) {
            a.administer("ip link add cable type veth peer name cable netns " + b.pid
                    + "; ip address add 10.9.1.1/24 dev cable; ip link set cable up");
            b.administer("ip address add 10.9.1.2/24 dev cable; ip link set cable up");
            String node = "node --cpus 2 --object-store-memory 64m ";
            Process head = troupe(a, "a", node + "--head --name a --host 10.9.1.1");
            troupe(b, "b", node + "--name b --host 10.9.1.2 --seed-nodes 10.9.1.1:7400");
            TestCluster.await("both are ready", () -> log("a").contains("ready ") && log("b").contains("ready "));

            long before = sentBy(b);
            assertEquals(0, exec(a, "talk").waitFor(), () -> log("talk"));
            assertEquals(
                    IntStream.range(0, 4)
                            .mapToObj(rank -> rank + " of 4: program 0, near 2, from " + (rank + 3) % 4 + ", sum 6")
                            .toList(),
                    log("talk").lines().sorted().toList());
            assertTrue(sentBy(b) - before > 1 << 20, "a message has crossed the cable");

            assertEquals(42, exec(a, "abort").waitFor(), () -> log("abort"));
            assertMentions(log("abort"), "last words", "rank 3 on node b called MPI_Abort");

            Process launch = exec(a, "wait");
            TestCluster.await("the last rank waits", () -> log("wait").matches("(?s).*waiting \\d+\n.*"));
            ProcessHandle rank = ProcessHandle.of(
                            Long.parseLong(log("wait").replaceAll("(?s).*waiting (\\d+).*", "$1")))
                    .orElseThrow();
            ProcessHandle lost = rank.parent().orElseThrow();
            List<ProcessRecord> family = lost.descendants()
                    .flatMap(each -> ProcessRecord.of(each).stream())
                    .toList();
            assertEquals(1, OpenMpi.foldersOf(lost.pid()).size());
            lost.destroyForcibly();

            assertEquals(1, launch.waitFor(), () -> log("wait"));
            assertMentions(log("wait"), "on node b was lost");
            Shell.awaitEnd(family);
            TestCluster.await(
                    "nothing is left",
                    () -> OpenMpi.foldersOf(lost.pid()).isEmpty()
                            && OpenMpi.foldersOf(head.pid()).isEmpty()
                            && OpenMpi.hostsOf(head.toHandle()).isEmpty());
        }
    }

    private static long sentBy(Namespace site) throws IOException, InterruptedException {
        return Long.parseLong(site.administer("awk '$1 == \"cable:\" { print $10 }' /proc/net/dev")
                .strip());
    }
}
