package dev.troupe.internal.store;

import dev.troupe.internal.link.Link;
import dev.troupe.internal.store.code.CodeIntake;
import dev.troupe.internal.store.core.BlobLocation;
import dev.troupe.internal.store.core.StoreEffect;
import dev.troupe.internal.store.core.StoreEvent;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.CodeMessage;
import dev.troupe.internal.wire.StoreMessage;
import dev.troupe.internal.wire.StoreMessage.Abort;
import dev.troupe.internal.wire.StoreMessage.Access;
import dev.troupe.internal.wire.StoreMessage.Collect;
import dev.troupe.internal.wire.StoreMessage.Create;
import dev.troupe.internal.wire.StoreMessage.Data;
import dev.troupe.internal.wire.StoreMessage.Granted;
import dev.troupe.internal.wire.StoreMessage.InArena;
import dev.troupe.internal.wire.StoreMessage.InFile;
import dev.troupe.internal.wire.StoreMessage.Open;
import dev.troupe.internal.wire.StoreMessage.OverLink;
import dev.troupe.internal.wire.StoreMessage.Read;
import dev.troupe.internal.wire.StoreMessage.Refused;
import dev.troupe.internal.wire.StoreMessage.Release;
import dev.troupe.internal.wire.StoreMessage.Reply;
import dev.troupe.internal.wire.StoreMessage.Seal;
import dev.troupe.internal.wire.StoreMessage.Sealed;
import dev.troupe.internal.wire.StoreMessage.Write;
import dev.troupe.internal.wire.StoreMessage.Written;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Serves one process: turns its requests into tickets, and copies the chunks of those that go through the link. Chunks
 * are copied on a lane, and so is whatever follows them, so that no ticket ends while its bytes are being touched.
 *
 * <p>Nothing is sent under the lock: an embedded driver's link delivers on the sender's thread, and takes the driver's
 * lock, whose holder may be calling here.
 */
final class StoreConnection {
    private final class Lease {
        final long request;
        final long pid;
        final boolean write;
        final long ticket = mailbox.ticket(answer -> answered(this, answer));

        @Nullable
        BlobLocation location;

        @Nullable
        InArena offered;

        boolean chunked;

        /** Touched only on the lane. */
        long position;

        boolean broken;

        Lease(long request, long pid, boolean write) {
            this.request = request;
            this.pid = pid;
            this.write = write;
        }
    }

    private interface Copying {
        Reply at(BlobLocation location) throws IOException;
    }

    private final Link link;
    private final StoreMailbox mailbox;
    private final BlobStorage storage;
    private final ArenaSlots slots;
    private final Executor lane;
    private final CodeIntake code;
    private final Map<Long, Lease> leases = new HashMap<>();
    private boolean detached;

    StoreConnection(
            Link link, StoreMailbox mailbox, BlobStorage storage, ArenaSlots slots, Executor lane, CodeIntake code) {
        this.link = link;
        this.mailbox = mailbox;
        this.storage = storage;
        this.slots = slots;
        this.lane = lane;
        this.code = code;
    }

    synchronized void receive(CodeMessage message) {
        if (!detached) {
            lane.execute(() -> code.receive(message));
        }
    }

    synchronized void receive(StoreMessage message) {
        if (detached) {
            return;
        }
        switch (message) {
            case Create create ->
                mailbox.post(new StoreEvent.WriteAsked(
                        begin(create.request(), create.pid(), true), create.blob(), create.size()));
            case Open open ->
                mailbox.post(new StoreEvent.ReadAsked(
                        begin(open.request(), open.pid(), false), open.blob(), open.size(), open.sources(), false));
            case Write(long request, byte[] bytes) ->
                withLease(request, lease -> copy(lease, location -> write(lease, location, bytes)));
            case Read(long request) -> withLease(request, lease -> copy(lease, location -> read(lease, location)));
            case Seal(long request) -> withLease(request, this::seal);
            case Release(long request) -> withLease(request, this::end);
            case Abort(long request, BlobId blob) -> {
                mailbox.post(new StoreEvent.Freed(List.of(blob)));
                withLease(request, this::end);
            }
            case Collect _, Reply _ -> {}
        }
    }

    /** Only its collector can let go of a view that nobody uses any more, and its job does not know that it has one. */
    void askToCollect() {
        if (isReading()) {
            link.send(new Collect());
        }
    }

    private synchronized boolean isReading() {
        return leases.values().stream().anyMatch(lease -> !lease.write && lease.location != null);
    }

    synchronized void detach() {
        detached = true;
        List.copyOf(leases.values()).forEach(this::end);
        lane.execute(code::close);
    }

    /** Cleans up after the lane has stopped. */
    void abandon() {
        code.close();
    }

    private long begin(long request, long pid, boolean write) {
        withLease(request, this::end);
        Lease lease = new Lease(request, pid, write);
        leases.put(request, lease);
        return lease.ticket;
    }

    private void withLease(long request, Consumer<Lease> action) {
        Lease lease = leases.get(request);
        if (lease != null) {
            action.accept(lease);
        }
    }

    /** Only the Store actor calls this, so the replies keep their order. */
    private void answered(Lease lease, StoreEffect.Answer answer) {
        Reply reply = replyTo(lease, answer);
        if (reply != null) {
            link.send(reply);
        }
    }

    private synchronized @Nullable Reply replyTo(Lease lease, StoreEffect.Answer answer) {
        if (!lease.equals(leases.get(lease.request))) {
            return null;
        }
        return switch (answer) {
            case StoreEffect.Grant grant -> {
                lease.location = grant.location();
                yield new Granted(lease.request, access(lease, grant.location()));
            }
            case StoreEffect.Confirm _ -> {
                end(lease);
                yield new Sealed(lease.request);
            }
            case StoreEffect.Refuse refuse -> {
                end(lease);
                yield new Refused(lease.request, refuse.full(), refuse.reason());
            }
        };
    }

    private Access access(Lease lease, BlobLocation location) {
        if (lease.pid == StoreMessage.NO_PID) {
            return new OverLink();
        }
        return switch (location) {
            case BlobLocation.Disk disk ->
                new InFile(storage.fileOf(disk.copy()).toString());
            case BlobLocation.Memory memory -> {
                lease.offered = slots.offer(lease.ticket, memory);
                yield lease.offered == null ? new OverLink() : lease.offered;
            }
        };
    }

    private void copy(Lease lease, Copying copying) {
        BlobLocation location = lease.location;
        if (location == null) {
            return;
        }
        lease.chunked = true;
        lane.execute(() -> {
            try {
                link.send(copying.at(location));
            } catch (IOException e) {
                lease.broken = true;
                link.send(new Refused(lease.request, false, "the node cannot copy it: " + e.getMessage()));
            }
        });
    }

    private Reply write(Lease lease, BlobLocation location, byte[] bytes) throws IOException {
        if (!lease.write || bytes.length > location.size() - lease.position) {
            throw new IOException("a chunk lies outside the room that was asked for");
        }
        storage.write(location, lease.position, bytes);
        lease.position += bytes.length;
        return new Written(lease.request);
    }

    private Reply read(Lease lease, BlobLocation location) throws IOException {
        if (lease.write) {
            throw new IOException("it has not been sealed");
        }
        byte[] bytes = storage.read(
                location, lease.position, (int) Math.min(StoreMessage.CHUNK_BYTES, location.size() - lease.position));
        lease.position += bytes.length;
        return new Data(lease.request, bytes);
    }

    /** Room that was not filled still holds an earlier blob's bytes, which nobody may see. */
    private void seal(Lease lease) {
        BlobLocation location = lease.location;
        if (location == null || !lease.write) {
            return;
        }
        lease.location = null;
        boolean mapped = lease.pid != StoreMessage.NO_PID && !lease.chunked;
        afterChunks(lease, () -> {
            if (mapped || (lease.position == location.size() && !lease.broken)) {
                mailbox.post(new StoreEvent.WriteEnded(lease.ticket));
            } else {
                mailbox.release(lease.ticket);
                lane.execute(() -> link.send(new Refused(lease.request, false, "it was sealed before it was whole")));
            }
        });
    }

    private void end(Lease lease) {
        leases.remove(lease.request);
        InArena offered = lease.offered;
        afterChunks(lease, () -> {
            if (offered == null) {
                mailbox.release(lease.ticket);
            } else {
                slots.releaseWhenSafe(lease.ticket, offered, lease.pid);
            }
        });
    }

    private void afterChunks(Lease lease, Runnable action) {
        if (lease.chunked) {
            lane.execute(action);
        } else {
            action.run();
        }
    }
}
