package dev.troupe.internal.store;

import dev.troupe.internal.store.core.StoreCore;
import dev.troupe.internal.store.core.StoreEffect;
import dev.troupe.internal.store.core.StoreEvent;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.actor.typed.Behavior;
import org.apache.pekko.actor.typed.PostStop;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.actor.typed.javadsl.TimerScheduler;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

final class StoreActor {
    private static final Logger LOG = LoggerFactory.getLogger(StoreActor.class);
    private static final StoreMailbox.Command WAKE = new StoreMailbox.Happened(new StoreEvent.TimePassed());

    private final StoreCore core;
    private final StoreMailbox mailbox;
    private final StoreIo io;
    private final NodeStore.Listener listener;
    private final Runnable pressReaders;
    private final long startNanos = System.nanoTime();

    StoreActor(StoreCore core, StoreMailbox mailbox, StoreIo io, NodeStore.Listener listener, Runnable pressReaders) {
        this.pressReaders = pressReaders;
        this.core = core;
        this.mailbox = mailbox;
        this.io = io;
        this.listener = listener;
    }

    /**
     * A failure stops the actor, and so its node. The core may be half way through a change, and a fresh one could not
     * know which pages other processes have mapped.
     */
    Behavior<StoreMailbox.Command> behavior() {
        return Behaviors.setup(context -> Behaviors.withTimers(timers -> {
            mailbox.connect(context.getSelf()::tell);
            return Behaviors.receive(StoreMailbox.Command.class)
                    .onAnyMessage(command -> receive(command, timers))
                    .onSignal(PostStop.class, _ -> {
                        mailbox.disconnect();
                        return Behaviors.same();
                    })
                    .build();
        }));
    }

    private Behavior<StoreMailbox.Command> receive(
            StoreMailbox.Command command, TimerScheduler<StoreMailbox.Command> timers) {
        switch (command) {
            case StoreMailbox.Report(var reply) -> reply.complete(core.report());
            case StoreMailbox.Happened(var event) -> {
                long now = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - startNanos);
                for (StoreEffect effect : core.handle(event, now)) {
                    perform(effect, now, timers);
                }
            }
        }
        return Behaviors.same();
    }

    /** This runs the code of one client's link, whose failure is not the store's. */
    private void answer(StoreEffect.Answer answer) {
        try {
            mailbox.answer(answer);
        } catch (RuntimeException e) {
            LOG.error("A client of the object store failed at {}", answer, e);
        }
    }

    private void perform(StoreEffect effect, long now, TimerScheduler<StoreMailbox.Command> timers) {
        switch (effect) {
            case StoreEffect.Answer answer -> answer(answer);
            case StoreEffect.Work work -> io.start(work);
            case StoreEffect.CancelFetch(long copy) -> io.cancelFetch(copy);
            case StoreEffect.DeleteFile(long copy) -> io.deleteFile(copy);
            case StoreEffect.TellCopied(var blob) -> listener.copied(blob);
            case StoreEffect.TellDropped(var blob) -> listener.dropped(blob);
            case StoreEffect.Press(var jobs) -> {
                listener.pressed(jobs);
                pressReaders.run();
            }
            case StoreEffect.WakeAt(long millis) ->
                timers.startSingleTimer(WAKE, Duration.ofMillis(Math.max(1, millis - now)));
        }
    }
}
