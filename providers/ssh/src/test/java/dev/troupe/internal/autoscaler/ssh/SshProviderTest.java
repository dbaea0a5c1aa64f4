package dev.troupe.internal.autoscaler.ssh;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import dev.troupe.provider.Launch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class SshProviderTest {
    @TempDir
    Path folder;

    private final Map<String, String> nodes = new ConcurrentHashMap<>();
    private final Set<String> down = ConcurrentHashMap.newKeySet();
    private final Set<String> refusing = ConcurrentHashMap.newKeySet();
    private final Set<String> losingAnswers = ConcurrentHashMap.newKeySet();

    private final class FakeHosts implements Hosts {
        @Override
        public void prepare(SshTarget host) throws IOException {
            if (down.contains(host.host())) {
                throw new IOException("no route");
            }
        }

        @Override
        public void start(SshTarget host, String id, List<String> arguments) throws IOException {
            prepare(host);
            if (refusing.contains(host.host())) {
                throw new HostRefusedException("it will not");
            }
            assertEquals(id, nodes.computeIfAbsent(host.host(), _ -> id));
            if (losingAnswers.contains(host.host())) {
                throw new IOException("the connection broke");
            }
        }

        @Override
        public void awaitReady(SshTarget host, String id) {}

        @Override
        public void stop(SshTarget host, String id) throws IOException {
            prepare(host);
            nodes.remove(host.host(), id);
        }

        @Override
        public Set<String> running(SshTarget host) throws IOException {
            prepare(host);
            String id = nodes.get(host.host());
            return id == null ? Set.of() : Set.of(id);
        }
    }

    private SshProvider on(String head) {
        return new SshProvider(
                SshSettings.of(Map.of("worker_ips", List.of("aa", "bb", "cc"))),
                new HostAssignments(folder.resolve(head), "test"),
                new FakeHosts());
    }

    private static Launch order(String id) {
        return Launch.of(id, "small", Resources.cpus(1), List.of());
    }

    private static void assertFails(String words, Executable call) {
        String message = assertThrows(IOException.class, call).getMessage();
        assertTrue(message.contains(words), message);
    }

    @Test
    void failedHostsArePassedOverAndNamedWhenNoneIsLeft() throws Exception {
        down.add("aa");
        refusing.add("bb");
        SshProvider provider = on("head");

        provider.launch(order("one"));
        assertEquals(Map.of("cc", "one"), nodes);
        assertFails("aa: no route; bb: it will not; the other hosts have a node", () -> provider.launch(order("two")));

        provider.stop("two");
        down.clear();
        provider.launch(order("three"));
        assertEquals(Map.of("cc", "one", "aa", "three"), nodes);
    }

    @Test
    void launchesAtOnceTakeAHostEachAndAStopFreesOne() throws Exception {
        SshProvider provider = on("head");
        HostResults<String> launched =
                HostResults.from(List.of(SshTarget.parse("x"), SshTarget.parse("y"), SshTarget.parse("z")), name -> {
                    provider.launch(order(name.host()));
                    return "";
                });
        assertEquals(Map.of(), launched.failures());
        assertFails("each of its 3 hosts has a node", () -> provider.launch(order("more")));

        provider.stop("y");
        provider.launch(order("y"));
        provider.launch(order("more"));
        assertEquals(Set.of("x", "z", "more"), Set.copyOf(nodes.values()));
    }

    @Test
    void aNodeOnAHostThatDoesNotAnswerIsListedUntilItIsStopped() throws Exception {
        on("head").launch(order("one"));
        on("head").launch(order("two"));
        down.add("aa");

        assertFails("aa may still run the node", () -> on("head").stop("one"));
        assertEquals(Set.of("one", "two"), on("head").running());
        nodes.remove("bb");
        assertEquals(Set.of("one"), on("head").running());

        down.clear();
        on("head").stop("one");
        assertEquals(Map.of(), nodes);
    }

    @Test
    void aStartWhoseAnswerIsLostGoesToNoOtherHost() throws Exception {
        losingAnswers.add("aa");
        SshProvider provider = on("head");
        assertFails("aa: the connection broke", () -> provider.launch(order("one")));
        assertFails("the connection broke", () -> provider.launch(order("one")));
        assertEquals(Map.of("aa", "one"), nodes);

        provider.stop("one");
        assertEquals(Map.of(), nodes);
    }

    @Test
    void aHeadWithoutTheFolderFindsTheNodesOnTheirHosts() throws Exception {
        on("first").launch(order("one").withNodeConfig(Map.of("worker_ips", List.of("cc"))));
        on("second").launch(order("one"));
        assertEquals(Map.of("cc", "one"), nodes);

        down.add("cc");
        assertFails("cc: no route", () -> on("third").stop("one"));
        down.clear();
        on("third").stop("one");
        assertEquals(Map.of(), nodes);
    }

    @Test
    void aHostWhoseNodeWasGivenUpIsTriedLast() throws Exception {
        SshProvider provider = on("head");
        provider.launch(order("one"));
        provider.stop("one");
        provider.launch(order("two"));
        assertEquals(Map.of("bb", "two"), nodes);
    }
}
