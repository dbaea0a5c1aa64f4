package dev.troupe.internal.worker;

import dev.troupe.Checkpointed;
import dev.troupe.internal.session.EntityClient;
import dev.troupe.internal.state.StateFormat;
import org.jspecify.annotations.Nullable;

/** A detached actor's state on its way to other code. The journal may hold it, so this name is part of a stored format. */
@SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
record StateByName(byte[] json) {
    static StateByName of(Checkpointed<?> actor, WorkerJob job) throws Exception {
        return new StateByName(EntityClient.formatOf(job.session, job.loader)
                .write(actor.save(), StateFormat.typeOf(actor), "the state"));
    }

    @Nullable
    Object read(@Nullable Object actor, WorkerJob job) {
        if (!(actor instanceof Checkpointed<?> checkpointed)) {
            throw new IllegalArgumentException("the actor has a saved state, and the new one is not Checkpointed");
        }
        return EntityClient.formatOf(job.session, job.loader)
                .read(json, StateFormat.typeOf(checkpointed), "the saved state");
    }
}
