package dev.troupe.internal.http;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.actor.typed.Extension;
import org.apache.pekko.actor.typed.ExtensionId;
import org.apache.pekko.actor.typed.javadsl.Adapter;

/** Management's check that the node serves requests, which being a member does not show. Named in {@code reference.conf}. */
public final class Readiness implements Supplier<CompletionStage<Boolean>> {
    private static final class Answer implements Extension {
        volatile BooleanSupplier serving = () -> false;
        volatile BooleanSupplier journaling = () -> true;
    }

    private static final ExtensionId<Answer> ID = new ExtensionId<>() {
        @Override
        public Answer createExtension(org.apache.pekko.actor.typed.ActorSystem<?> system) {
            return new Answer();
        }
    };

    private final Answer answer;

    public Readiness(ActorSystem system) {
        answer = ID.apply(Adapter.toTyped(system));
    }

    static void follow(org.apache.pekko.actor.typed.ActorSystem<?> system, BooleanSupplier serving) {
        ID.apply(system).serving = serving;
    }

    /** A head that cannot write its journal is not ready, though it still answers those who ask what is wrong. */
    public static void followJournal(org.apache.pekko.actor.typed.ActorSystem<?> system, BooleanSupplier journaling) {
        ID.apply(system).journaling = journaling;
    }

    @Override
    public CompletionStage<Boolean> get() {
        return CompletableFuture.completedFuture(answer.serving.getAsBoolean() && answer.journaling.getAsBoolean());
    }
}
