package dev.troupe.internal.driver;

import static java.util.Objects.requireNonNull;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.blob.BlobClient;
import dev.troupe.internal.blob.CodeUpload;
import dev.troupe.internal.code.PackedCode;
import dev.troupe.internal.connect.NodeConnection;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.CodeMessage;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.StoreMessage;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** A driver's link to one node, from the handshake until it closes. */
final class DriverLink implements Link.Listener {
    private static final Duration UPLOAD_SILENCE = Duration.ofSeconds(30);
    private static final long NOTABLE_BYTES = 100 << 20;
    private static final long NOTABLE_MS = 3000;

    static final class OtherClusterException extends IOException {
        private static final long serialVersionUID = 1;

        OtherClusterException() {
            super("it belongs to another cluster");
        }
    }

    final Driver driver;
    final Link link;
    final BlobClient blobs;
    final int number;
    final boolean sameMachine;

    private final @Nullable CodeUpload upload;
    private final @Nullable PackedCode code;

    /** What is being shipped; negative until that is known, and zero once the user has been told. */
    private long unannouncedBytes = -1;

    private final CompletableFuture<NodeId> welcomed = new CompletableFuture<>();
    private final AtomicInteger pingsMissed = new AtomicInteger();
    private volatile boolean open = true;
    private volatile boolean delivering;
    private volatile boolean dismissed;
    private volatile boolean hasHead;

    DriverLink(Driver driver, NodeConnection connection, @Nullable PackedCode code) {
        this.driver = driver;
        this.code = code;
        link = connection.link();
        sameMachine = connection.sameMachine();
        blobs = new BlobClient(link, connection.sameMachine());
        upload = code == null ? null : new CodeUpload(link, code.code(), code::file);
        number = driver.nextAttachment();
    }

    /** Attaches the job, and gives the node its code. The link is closed if that fails. */
    void open(Duration timeout) throws IOException, InterruptedException {
        boolean done = false;
        try {
            link.listen(this);
            link.send(new LinkMessage.Attach(driver.job(), number));
            awaitWelcome(timeout);
            if (upload != null) {
                long beganMs = Clock.nowMs();
                upload.run(UPLOAD_SILENCE, missing -> announce(missing, beganMs));
            }
            done = true;
        } finally {
            if (!done) {
                leave();
            }
        }
    }

    private void awaitWelcome(Duration timeout) throws IOException, InterruptedException {
        try {
            NodeConnection.await(welcomed, timeout);
        } catch (IOException e) {
            throw welcomed.state() == Future.State.FAILED
                            && welcomed.exceptionNow() instanceof OtherClusterException other
                    ? other
                    : e;
        }
    }

    private void announce(List<String> missing, long beganMs) {
        unannouncedBytes = unannouncedBytes < 0 ? requireNonNull(code).sizeOf(missing) : unannouncedBytes;
        if (unannouncedBytes > NOTABLE_BYTES || (unannouncedBytes > 0 && Clock.nowMs() - beganMs > NOTABLE_MS)) {
            unannouncedBytes = 0;
            System.err.println("troupe: shipping " + requireNonNull(code).describe(missing));
        }
    }

    /** Closes the link in a way that does not say that the driver has died. */
    void leave() {
        link.send(new LinkMessage.Moving());
        link.close();
    }

    boolean isOpen() {
        return open;
    }

    /** Returns whether the node is leaving, and has asked the driver to go elsewhere. */
    boolean isDismissed() {
        return dismissed;
    }

    /** Returns whether the node had a head in reach when it last answered a ping. */
    boolean hasHead() {
        return hasHead;
    }

    private void ponged(boolean withHead) {
        hasHead = withHead;
    }

    private void dismiss() {
        dismissed = true;
    }

    /** Sends a ping, and returns how many have gone unanswered. */
    int ping() {
        link.send(new LinkMessage.Ping());
        // While the link's thread waits to print a task's output, the silence is not the node's.
        return delivering ? 0 : pingsMissed.getAndIncrement();
    }

    @Override
    public void received(List<Message> messages) {
        pingsMissed.set(0);
        delivering = true;
        List<Frame> frames = new ArrayList<>(messages.size());
        for (Message message : messages) {
            switch (message) {
                case Frame frame -> frames.add(frame);
                case LinkMessage.Welcome welcome -> welcome(welcome);
                case LinkMessage.Dismissed _ -> dismiss();
                case LinkMessage.Pong _ -> ponged(true);
                case LinkMessage.Headless _ -> ponged(false);
                case StoreMessage.Collect _ -> driver.collect();
                case StoreMessage store -> blobs.receive(store);
                case CodeMessage code when upload != null -> upload.receive(code);
                default -> {}
            }
        }
        if (!frames.isEmpty() && welcomed.state() == Future.State.SUCCESS) {
            driver.receive(frames);
        }
        delivering = false;
    }

    private void welcome(LinkMessage.Welcome welcome) {
        if (driver.welcomed(this, welcome)) {
            welcomed.complete(welcome.node());
        } else {
            welcomed.completeExceptionally(new OtherClusterException());
        }
    }

    @Override
    public void refused(String reason) {
        welcomed.completeExceptionally(new ClusterUnavailableException(reason));
    }

    @Override
    public void closed(String reason) {
        open = false;
        welcomed.completeExceptionally(new IOException(reason));
        blobs.close();
        if (upload != null) {
            upload.close();
        }
        driver.closed(this, reason);
    }
}
