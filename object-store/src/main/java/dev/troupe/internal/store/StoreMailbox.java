package dev.troupe.internal.store;

import dev.troupe.internal.store.core.StoreEffect;
import dev.troupe.internal.store.core.StoreEffect.Answer;
import dev.troupe.internal.store.core.StoreEvent;
import dev.troupe.internal.wire.StoreReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The way in to the Store actor from any thread, and the way back for its answers. */
final class StoreMailbox {
    sealed interface Command {}

    record Happened(StoreEvent event) implements Command {}

    record Report(CompletableFuture<StoreReport> reply) implements Command {}

    private final AtomicLong lastTicket = new AtomicLong();
    private final Map<Long, Consumer<Answer>> askers = new ConcurrentHashMap<>();
    private final List<Command> early = new ArrayList<>();
    private @Nullable Consumer<Command> actor;

    synchronized void connect(Consumer<Command> mailbox) {
        actor = mailbox;
        early.forEach(mailbox);
        early.clear();
    }

    /** Drops all that comes later. */
    void disconnect() {
        connect(_ -> {});
    }

    synchronized void send(Command command) {
        if (actor == null) {
            early.add(command);
        } else {
            actor.accept(command);
        }
    }

    void post(StoreEvent event) {
        send(new Happened(event));
    }

    /** Mints a ticket whose answers go to the asker, on the actor's thread. */
    long ticket(Consumer<Answer> asker) {
        long ticket = lastTicket.incrementAndGet();
        askers.put(ticket, asker);
        return ticket;
    }

    void release(long ticket) {
        if (askers.remove(ticket) != null) {
            post(new StoreEvent.Released(ticket));
        }
    }

    void answer(Answer answer) {
        Consumer<Answer> asker =
                answer instanceof StoreEffect.Grant ? askers.get(answer.ticket()) : askers.remove(answer.ticket());
        if (asker != null) {
            asker.accept(answer);
        }
    }
}
