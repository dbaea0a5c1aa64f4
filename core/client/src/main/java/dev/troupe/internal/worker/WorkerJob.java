package dev.troupe.internal.worker;

import dev.troupe.TaskContext;
import dev.troupe.internal.blob.BlobClient;
import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.entity.CallingJob;
import dev.troupe.internal.entity.CarriedFunctions;
import dev.troupe.internal.entity.EntityHost;
import dev.troupe.internal.redeploy.Callers;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.session.SessionHost;
import dev.troupe.internal.statics.ReceivedStatics;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import dev.troupe.internal.worker.core.Execution;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A job in this worker: the one that owns it, or a guest that calls one of its actors. */
final class WorkerJob implements SessionHost, Execution.JobSender, CallingJob {
    final UserLoader loader;
    final Session session;

    /** No code of the job's has run here before this. */
    final Instant began = Instant.now();

    final String nodeName;

    /** Null for a guest, whose tasks and calls all go to its job. */
    @Nullable
    BypassShell bypass;

    private final JobId job;
    private final boolean guest;
    private final Callers callers;
    private final Outbox outbox;
    private final Storage storage;
    private final List<String> classPath;

    /** Null unless this is the job of a host of entities. */
    volatile @Nullable EntityHost entities;

    @SuppressWarnings("NullAway") // The session only keeps the reference until it is first called.
    WorkerJob(
            LinkMessage.Enter enter,
            WorkerId self,
            Callers callers,
            Callers.Loaders loaders,
            boolean guest,
            Outbox outbox,
            BlobClient blobs) {
        loader = loaders.context();
        this.guest = guest;
        this.callers = callers;
        this.outbox = outbox;
        job = enter.job();
        classPath = enter.classPath();
        nodeName = enter.nodeName();
        storage = new Storage(enter.node(), blobs);
        session = new Session(job, self, loaders.forValues(), enter.profile(), this);
    }

    EntityHost hostEntities(ToProcess.Construct order, Object constructor, TaskContext context) {
        EntityHost host = new EntityHost(
                order,
                constructor,
                this,
                context,
                classPath.stream().map(Path::of).toList(),
                new CarriedFunctions(callers, session.values().codec(), WorkerMain::scratch));
        entities = host;
        host.start();
        return host;
    }

    /** Gives this thread the MDC of its next work, and an actor the system properties that its driver has set since it began. */
    void enter(Map<String, String> context, boolean ofActor) {
        session.logContext.enter(session.lateProperties.takeFrom(context, ofActor && !guest));
    }

    /** Returns the function in what was sent, once the static fields that it needs are in place. */
    Object withStaticsOf(Object sent, boolean constructs) {
        return guest
                ? ReceivedStatics.check(
                        sent, constructs, loader, session.values().codec())
                : ReceivedStatics.apply(sent, loader, session.values().codec());
    }

    @Override
    public Session session() {
        return session;
    }

    @Override
    public ClassLoader loader() {
        return loader;
    }

    @Override
    public long job() {
        return job.value();
    }

    @Override
    public void answer(RefId call, @Nullable Outcome outcome) {
        report(new FromProcess.EntityAnswer(call, outcome));
        if (!(outcome instanceof Payload)) {
            outbox.flushSoon();
        }
    }

    @Override
    public void report(FromProcess message) {
        outbox.toNode.add(guest ? new LinkMessage.Guest(job, message) : message);
    }

    @Override
    public void send(FromProcess message) {
        report(message);
        outbox.flushSoon();
    }

    @Override
    public boolean divert(FromProcess message) {
        return bypass != null && bypass.divert(message);
    }

    @Override
    public void flush() {
        outbox.flush();
    }

    @Override
    public void flushSoon() {
        outbox.flushSoon();
    }

    @Override
    public boolean isRemote() {
        return true;
    }

    @Override
    public Storage storage() {
        return storage;
    }

    @Override
    public void close() {}
}
