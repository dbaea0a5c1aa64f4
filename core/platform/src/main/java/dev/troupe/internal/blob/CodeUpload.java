package dev.troupe.internal.blob;

import static dev.troupe.internal.wire.StoreMessage.CHUNK_BYTES;
import static dev.troupe.internal.wire.StoreMessage.WINDOW_CHUNKS;

import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.CodeMessage;
import dev.troupe.internal.wire.CodeMessage.Missing;
import dev.troupe.internal.wire.CodeMessage.Offer;
import dev.troupe.internal.wire.CodeMessage.Piece;
import dev.troupe.internal.wire.CodeMessage.Rejected;
import dev.troupe.internal.wire.CodeMessage.Taken;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/** Gives a node the entries of a class path that it lacks. One upload at a time may use a link. */
public final class CodeUpload implements AutoCloseable {
    private final Link link;
    private final Code code;
    private final Function<String, Path> fileOfHash;

    // Bounded by the window of pieces.
    private final BlockingQueue<CodeMessage> replies = new LinkedBlockingQueue<>();
    private int unanswered;

    public CodeUpload(Link link, Code code, Function<String, Path> fileOfHash) {
        this.link = link;
        this.code = code;
        this.fileOfHash = fileOfHash;
    }

    /** Takes a message from the node. Never blocks. */
    public void receive(CodeMessage message) {
        replies.add(message);
    }

    /** Blocks until the node has every entry. Fails if the node says nothing for {@code silenceLimit}. */
    public void run(Duration silenceLimit) throws IOException, InterruptedException {
        run(silenceLimit, _ -> {});
    }

    /** Likewise, and tells of the entries that the node lacks before each piece of them. */
    public void run(Duration silenceLimit, Consumer<List<String>> sending) throws IOException, InterruptedException {
        if (code.entries().stream().noneMatch(Code.Shipped.class::isInstance)) {
            return;
        }
        link.send(new Offer(code));
        List<String> missing = await(Missing.class, silenceLimit).hashes();
        for (String hash : missing) {
            if (!code.entries().contains(new Code.Shipped(hash))) {
                throw new IOException("the node asked for " + hash + ", which is not on the class path");
            }
        }
        for (String hash : missing) {
            send(hash, silenceLimit, () -> sending.accept(missing));
        }
        for (; unanswered > 0; unanswered--) {
            await(Taken.class, silenceLimit);
        }
    }

    /** Ends {@link #run}, as the link has closed. */
    @Override
    public void close() {
        replies.add(new Rejected(PendingRequests.LINK_CLOSED));
    }

    private void send(String hash, Duration silenceLimit, Runnable beforePiece)
            throws IOException, InterruptedException {
        try (InputStream file = Files.newInputStream(fileOfHash.apply(hash))) {
            for (boolean last = false; !last; unanswered++) {
                for (; unanswered >= WINDOW_CHUNKS; unanswered--) {
                    await(Taken.class, silenceLimit);
                }
                beforePiece.run();
                byte[] bytes = file.readNBytes(CHUNK_BYTES);
                last = bytes.length < CHUNK_BYTES;
                link.send(new Piece(hash, bytes, last));
            }
        } catch (ClosedByInterruptException e) {
            Thread.interrupted();
            throw new InterruptedException("interrupted while sending the class path");
        }
    }

    private <T> T await(Class<T> expected, Duration silenceLimit) throws IOException, InterruptedException {
        CodeMessage reply = replies.poll(TimeUnit.NANOSECONDS.convert(silenceLimit), TimeUnit.NANOSECONDS);
        if (reply == null) {
            throw new IOException(
                    "cannot send the class path: the node said nothing for " + silenceLimit.toMillis() + " ms");
        }
        if (reply instanceof Rejected(String reason)) {
            throw new IOException("cannot send the class path: " + reason);
        }
        return expected.cast(reply);
    }
}
