package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.MIB;
import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.it.cluster.Jobs.awaitDone;
import static dev.troupe.it.cluster.Jobs.checksum;
import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.it.cluster.Jobs.numbers;
import static dev.troupe.it.cluster.Jobs.on;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.Cluster;
import dev.troupe.ObjectLostException;
import dev.troupe.Ref;
import dev.troupe.testkit.TestCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What becomes of large values whose node is lost. */
@Tag("slow")
class LineageTest {
    /** The tasks ask for a slot. Only one node at a time has it, so we know where their results lie. */
    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(head("head"), node("a").resource("slot", 1));

    @TempDir
    Path folder;

    /** ray#2691 */
    @Test
    void aLostResultIsRebuiltForGetAwaitAFutureAndAnArgument() throws Exception {
        Cluster cluster = connect(nodes);
        Gate runs = Gate.in(folder);
        List<Ref<long[]>> lost = IntStream.range(0, 4)
                .mapToObj(seed -> on("slot", cluster).submit(() -> {
                    runs.sign();
                    return numbers(seed, MIB);
                }))
                .toList();
        awaitDone(lost);

        nodes.node("a").restart();

        assertArrayEquals(numbers(0, MIB), lost.get(0).get());
        assertArrayEquals(
                numbers(1, MIB),
                Ref.await(lost.subList(1, 2), 1, Duration.ofMinutes(1))
                        .getFirst()
                        .get());
        assertArrayEquals(
                numbers(2, MIB),
                lost.get(2).toCompletionStage().toCompletableFuture().get());
        assertEquals(
                checksum(numbers(3, MIB)),
                on("head", cluster).submit(Jobs::checksum, lost.get(3)).get());
        assertEquals(8, runs.arrivals().size());
    }

    @Test
    void aChainOfLostAndReleasedResultsIsRebuiltFromItsStart() {
        Cluster cluster = connect(nodes);
        Gate runs = Gate.in(folder);
        Ref<long[]> last = on("slot", cluster).submit(() -> numbers(0, MIB));
        for (int link = 0; link < 5; link++) {
            Ref<long[]> previous = last;
            last = on("slot", cluster)
                    .submit(
                            numbers -> {
                                runs.sign();
                                return Arrays.stream(numbers)
                                        .map(number -> number + (1L << 32))
                                        .toArray();
                            },
                            previous);
            previous.release();
        }
        awaitDone(List.of(last));

        nodes.node("a").restart();

        assertArrayEquals(numbers(5, MIB), last.get());
        assertEquals(10, runs.arrivals().size());
    }

    @Test
    void aLostPutActorResultOrUnretriableResultNamesItsNodeAndWhyItCannotBeRebuilt() {
        Cluster cluster = connect(nodes, "a");
        Ref<long[]> put = cluster.put(numbers(1, MIB));
        Ref<long[]> reply = cluster.actor().resource("a", 1).spawn(Object::new).call(_ -> numbers(2, MIB));
        Ref<long[]> once = on("a", cluster).retries(0).submit(() -> numbers(3, MIB));
        awaitDone(List.of(put, reply, once));

        nodes.node("a").kill();

        assertMentions(assertThrows(ObjectLostException.class, put::get).getMessage(), "node a", "put");
        assertMentions(assertThrows(ObjectLostException.class, reply::get).getMessage(), "node a", "actor");
        assertMentions(assertThrows(ObjectLostException.class, once::get).getMessage(), "node a", "retries");
        assertThrows(ObjectLostException.class, cluster.submit(Jobs::checksum, put)::get);
    }
}
