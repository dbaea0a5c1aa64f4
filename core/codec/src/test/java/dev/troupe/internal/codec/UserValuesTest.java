package dev.troupe.internal.codec;

import static dev.troupe.internal.codec.Codecs.CODEC;
import static dev.troupe.internal.codec.Codecs.copy;
import static dev.troupe.internal.codec.Codecs.copyThroughView;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.SerializationException;
import dev.troupe.internal.codec.Codecs.Token;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class UserValuesTest {
    private static class Node {
        final int number;
        Object next;

        Node(int number, Object next) {
            this.number = number;
            this.next = next;
        }
    }

    private record Pair(Object left, Object right) {}

    private static final class Custom implements Serializable {
        private static final long serialVersionUID = 1;
        final Node node = new Node(1, this);
        transient String note = "made";

        private void writeObject(ObjectOutputStream stream) throws IOException {
            stream.defaultWriteObject();
            // A user's method may use the codec itself.
            stream.writeUTF(copy(List.of("written")).getFirst());
            stream.writeObject(new Node(2, "never read"));
            stream.writeLong(3);
        }

        private void readObject(ObjectInputStream stream) throws IOException, ClassNotFoundException {
            stream.defaultReadObject();
            note = stream.readUTF();
            stream.registerValidation(() -> note += " and checked", 0);
        }
    }

    private static final class Single implements Serializable {
        private static final long serialVersionUID = 1;
        static final Single ONE = new Single();

        private Object writeReplace() {
            return new SingleForm();
        }
    }

    private static final class SingleForm implements Serializable {
        private static final long serialVersionUID = 1;

        private Object readResolve() {
            return Single.ONE;
        }
    }

    private static final class Labelled extends ArrayList<String> {
        private static final long serialVersionUID = 1;
        String label;
    }

    @Test
    void sharingAndCyclesSurviveInsideJdkContainers() {
        Node node = new Node(1, null);
        node.next = new AtomicReference<>(List.of(node));

        Pair pair = copy(new Pair(node, Collections.singletonMap("k", node)));

        assertSame(pair.left(), ((Map<?, ?>) pair.right()).get("k"));
        assertSame(pair.left(), ((List<?>) ((AtomicReference<?>) ((Node) pair.left()).next).get()).getFirst());
    }

    @Test
    void aCycleMayStartAtARecordOrAnImmutableList() {
        Node node = new Node(1, null);
        Pair pair = new Pair(node, "right");
        node.next = pair;
        Pair pairCopy = copy(pair);
        List<Node> list = List.of(node);
        node.next = list;
        List<Node> listCopy = copy(list);

        assertSame(pairCopy, ((Node) pairCopy.left()).next);
        assertEquals("right", pairCopy.right());
        assertSame(listCopy, listCopy.getFirst().next);
    }

    @Test
    void serializationMethodsAreHonoured() {
        Pair pair = copy(new Pair(new Custom(), new Object[] {Single.ONE, Single.ONE}));

        Custom custom = (Custom) pair.left();
        assertEquals("written and checked", custom.note);
        assertSame(custom, custom.node.next);
        assertArrayEquals(new Object[] {Single.ONE, Single.ONE}, (Object[]) pair.right());
    }

    @Test
    void aSubclassOfACollectionKeepsItsFields() {
        Labelled list = new Labelled();
        list.add("a");
        list.label = "letters";

        assertEquals(List.of("a"), copy(list));
        assertEquals("letters", copy(list).label);
    }

    @Test
    void aLongLinkedListTravels() {
        Node head = null;
        for (int i = 0; i < 20_000; i++) {
            head = new Node(i, head);
        }

        int length = 0;
        for (Node node = copyThroughView(head); node != null; node = (Node) node.next) {
            assertEquals(19_999 - length++, node.number);
        }
        assertEquals(20_000, length);
    }

    @Test
    void handlesAreListedWhereverTheyAre() {
        Object value = List.of(
                new Token(1), new AtomicReference<>(new Token(2)), new ArrayList<>(List.of(new Token(3))), new Token[] {
                    new Token(4)
                });

        assertEquals(
                List.of(new Token(1), new Token(2), new Token(3), new Token(4)),
                CODEC.encode(value).handles());
        assertEquals(List.of(new Token(3)), ((List<?>) copy(value)).get(2));
        assertEquals(List.of(), CODEC.encode(List.of(1)).handles());
    }

    @Test
    void whatCannotTravelIsNamedWithItsPath() throws IOException {
        try (ExecutorService executor = Executors.newCachedThreadPool();
                java.net.Socket socket = new java.net.Socket()) {
            for (Object bad : List.of(
                    Thread.currentThread(), socket, System.out, Stream.of(1), executor, new CompletableFuture<>())) {
                String message = refusal(new Pair(1, new Node(1, List.of(bad))));

                assertTrue(message.contains(bad.getClass().getName()), message);
                assertTrue(message.matches(".*Pair.right -> .*Node.next"), message);
            }
        }
        assertTrue(refusal(new Pair(new Token(-1), 1)).matches(".*this token has expired.*Pair.left"));
        assertEquals(new Pair(1, 2), copy(new Pair(1, 2)));
    }

    @Test
    void aMissingClassIsNamed() {
        byte[] bytes = CODEC.encode(List.of(new Pair(1, 2))).toBytes();

        Exception failure = assertThrows(SerializationException.class, () -> Codecs.STRANGER.decode(bytes));

        assertTrue(failure.getMessage().contains(Pair.class.getName()), failure.getMessage());
    }

    @Test
    void bytesThatAreCutShortGiveATypedError() {
        byte[] bytes =
                CODEC.encode(new Pair(new int[9], List.of("some", "text"))).toBytes();

        for (int length = 0; length < bytes.length; length++) {
            byte[] cut = Arrays.copyOf(bytes, length);
            assertThrows(SerializationException.class, () -> CODEC.decode(cut));
        }
    }

    @Test
    void manyThreadsShareOneCodec() throws Exception {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<Pair>> copies = IntStream.range(0, 2000)
                    .mapToObj(i -> threads.submit(() -> copy(new Pair(i, List.of("n" + i)))))
                    .toList();
            for (int i = 0; i < copies.size(); i++) {
                assertEquals(new Pair(i, List.of("n" + i)), copies.get(i).get());
            }
        }
    }

    static String refusal(Object value) {
        return assertThrows(SerializationException.class, () -> CODEC.encode(value))
                .getMessage();
    }
}
