package dev.troupe.internal.store;

import dev.troupe.internal.blob.BlobClient;
import dev.troupe.internal.blob.CodeUpload;
import dev.troupe.internal.blob.View;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.CodeMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.StoreMessage;
import dev.troupe.internal.wire.Wire;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** A process attached to a store by a fake link, on which every message is encoded and decoded. */
final class Client {
    final BlobClient blobs;
    final Link toNode;

    /** Sees each message in either direction, and returns what to deliver in its place, or null. */
    volatile UnaryOperator<Message> tap = message -> message;

    private final NodeStore store;
    private final long id;
    private volatile Consumer<CodeMessage> codeReceiver = _ -> {};
    private volatile boolean closed;

    Client(Rig.Node node, long id, boolean sameMachine) {
        this.store = node.store;
        this.id = id;
        toNode = new OneWay(message -> store.receive(id, message));
        blobs = new BlobClient(toNode, sameMachine);
        store.attach(id, new OneWay(message -> {
            if (message instanceof StoreMessage reply) {
                blobs.receive(reply);
            } else {
                codeReceiver.accept((CodeMessage) message);
            }
        }));
    }

    /** Writes the blob of this number, whose bytes follow from the number. */
    void write(long number, int size) throws Exception {
        blobs.write(Rig.blob(number), List.of(Rig.bytes(number, size)));
    }

    View open(long number, long size, NodeId... sources) throws Exception {
        return blobs.open(Rig.blob(number), size, List.of(sources), Rig.PATIENCE);
    }

    void assertReads(long number, int size, NodeId... sources) throws Exception {
        try (View view = open(number, size, sources)) {
            Rig.assertBytes(number, size, view.bytes());
        }
    }

    CodeUpload upload(Code code, Function<String, Path> fileOfHash) {
        CodeUpload upload = new CodeUpload(toNode, code, fileOfHash);
        codeReceiver = upload::receive;
        return upload;
    }

    void closeLink() {
        closed = true;
        store.detach(id);
        blobs.close();
    }

    private final class OneWay implements Link {
        private final Consumer<Message> receiver;

        OneWay(Consumer<Message> receiver) {
            this.receiver = receiver;
        }

        @Override
        public void listen(Listener listener) {
            throw new AssertionError("the link's owner listens, not the store");
        }

        @Override
        public void send(List<? extends Message> messages) {
            byte[] bytes = Wire.encode(messages);
            for (Message message : Wire.decode(bytes, 0, bytes.length)) {
                Message delivered = tap.apply(message);
                if (delivered != null && !closed) {
                    receiver.accept(delivered);
                }
            }
        }

        @Override
        public void close() {
            closeLink();
        }
    }
}
