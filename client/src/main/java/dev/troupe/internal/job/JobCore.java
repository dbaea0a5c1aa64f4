package dev.troupe.internal.job;

import dev.troupe.internal.channel.Core;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Hosting;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.Route;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.internal.wire.WorkerId;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The Job core: what its shell calls, and what it does with word from nodes, the ledger and records. */
public final class JobCore implements Core {
    private static final long ANNOUNCE_EVERY_MS = 5000;

    private final Job job;
    private final ProcessInbox inbox;
    private @Nullable Route route;
    private boolean finishing;
    private boolean finishSaid;
    private boolean over;
    private long announceAtMs;
    private long announced = -1;

    /** Makes a job that sends its frames to the network, and hands what it tells the driver to the driver. */
    public JobCore(JobSettings settings, Consumer<Frame> network, Consumer<ToProcess> driver) {
        job = new Job(settings, network, driver);
        inbox = new ProcessInbox(job);
    }

    /** The driver has a new link to a node. */
    public void attached(Route newRoute, long nowMs) {
        job.nowMs = nowMs;
        route = newRoute;
        job.attachedTo = newRoute.node();
        job.endpoint.attach(newRoute);
        job.endpoint.tellLedger(new ToLedger.Register(newRoute, job.settings.movable()));
    }

    /** Makes this the job of a detached actor. It finishes when the actor dies. */
    public void host(Hosting hosting) {
        job.directory.host(hosting);
    }

    public void fromDriver(FromProcess message, long nowMs) {
        job.nowMs = nowMs;
        if (!over) {
            inbox.receive(job.peers.driver, message);
        }
    }

    /** Asks the ledger to end the job. The driver is told when it has. */
    public void finish() {
        if (!finishing && !over) {
            finishing = true;
            job.caching.summarize();
            announce();
        }
    }

    public Inspection inspect() {
        return new Inspection(job);
    }

    @Override
    public void receive(Frame frame, long nowMs) {
        job.nowMs = nowMs;
        if (frame.from() instanceof LedgerId ledger) {
            follow(ledger);
        }
        for (Message message : job.endpoint.receive(frame, nowMs)) {
            if (!over && message instanceof ToJob news) {
                switch (frame.from()) {
                    case NodeId node -> fromNode(node, news);
                    case RecordId record
                    when news instanceof ToJob.Listed listed -> job.requests.answered(record, listed);
                    case RecordId record
                    when news instanceof ToJob.Unwritable why -> job.requests.refused(record, why.reason());
                    default -> fromHeads(news);
                }
                job.settle();
            }
        }
    }

    private void fromNode(NodeId node, ToJob message) {
        switch (message) {
            case ToJob.FromWorker batch -> {
                Holder worker = job.peers.worker(batch.worker(), node);
                for (int i = 0; i < batch.messages().size(); i++) {
                    inbox.receive(worker, batch.messages().get(i));
                }
            }
            case ToJob.Greeting greeting -> {
                job.peers.meet(node);
                job.peers.greetedBy(greeting.node());
            }
            case ToJob.LedgerIs current -> follow(current.ledger());
            case ToJob.Leased leased -> job.leases.granted(node, leased);
            case ToJob.Recall recall -> job.leases.recall(recall.lease());
            case ToJob.WorkerLost lost -> {
                if (lost.loss() == ToJob.Loss.EVICTED) {
                    job.evictions.evicted(lost.worker(), node);
                }
                job.leases.workerLost(lost.worker(), lost.cause(), lost.loss());
            }
            case ToJob.Overrunning news -> job.peers.worker(news.worker(), node).overrun = news.how();
            case ToJob.Frozen news -> job.tasks.frozen(job.peers.worker(news.worker(), node), news.frozen());
            case ToJob.Copied copied -> job.blobs.copied(copied.blob(), node);
            case ToJob.Dropped dropped -> job.blobs.dropped(dropped.blob(), node, "where it was damaged or evicted");
            case ToJob.Draining news when news.draining() -> job.moves.drain(node);
            case ToJob.Draining _ -> {
                job.moves.stay(node);
                job.handovers.cancel(node);
            }
            case ToJob.Overdue _ -> {
                job.evictions.overdue(node);
                job.moves.overdue();
            }
            case ToJob.HandOver order -> job.handovers.begin(node, order);
            case ToJob.Adopted answer -> job.handovers.adopted(node, answer);
            case ToJob.Located located -> job.directory.located(located);
            case ToJob.Pressed _ -> job.peers.askToCollect();
            default -> fromHeads(message);
        }
    }

    private void fromHeads(ToJob message) {
        switch (message) {
            case ToJob.NodeGone gone -> nodeGone(gone.node(), gone.loss());
            case ToJob.Unfit unfit -> job.pools.unfit(unfit);
            case ToJob.Crowded crowded -> job.pools.crowded(crowded.shape());
            case ToJob.GroupStuck stuck -> job.groups.answerWaits(stuck.group(), stuck.why());
            case ToJob.Vacate vacate -> job.evictions.vacate(vacate.lease());
            case ToJob.ActorKilled killed -> job.actors.kill(killed.actor());
            case ToJob.Found found -> job.inquiries.found(found);
            case ToJob.Warning warning -> job.peers.warn(warning.text());
            case ToJob.GroupIs news -> job.groups.changed(news.group(), news.ended());
            case ToJob.Steered steered -> job.trials.ordered(steered.order());
            case ToJob.Survey survey -> job.inquiries.survey(survey);
            case ToJob.Ended ended -> {
                over = true;
                job.peers.tell(job.peers.driver, new ToProcess.Over(ended.reason()));
            }
            default -> throw new IllegalArgumentException("only a node can say " + message);
        }
    }

    private void follow(LedgerId ledger) {
        if (route != null && job.endpoint.follow(ledger)) {
            job.endpoint.tellLedger(new ToLedger.Register(route, job.settings.movable()));
            job.peers.declare();
            job.pools.declareAll();
            job.groups.declare();
            job.trials.declare();
            if (!job.floor.isEmpty()) {
                job.endpoint.tellLedger(new ToLedger.Floor(job.floor));
            }
            job.inquiries.declare();
            job.chronicle.declare();
            finishSaid = false;
        }
    }

    private void nodeGone(NodeId node, ToJob.Loss reported) {
        ToJob.Loss loss = job.peers.isUnanswered(node) ? ToJob.Loss.IDLE : reported;
        job.blobs.nodeGone(node);
        for (WorkerId worker : job.peers.workersOn(node)) {
            job.tasks.lostWithNode(job.peers.worker(worker, node), job.peers.nameOf(node), loss);
        }
        job.moves.stay(node);
        job.handovers.nodeGone(node);
        job.peers.forget(node);
    }

    @Override
    public void tick(long nowMs) {
        job.nowMs = nowMs;
        if (over) {
            return;
        }
        job.tasks.tick();
        job.leases.tick();
        job.pools.tick();
        job.actors.tick();
        job.directory.tick();
        job.groups.tick();
        job.evictions.tick();
        job.backPressure.tick();
        job.trials.tick();
        job.requests.tick();
        job.settle();
        if (nowMs >= announceAtMs && announced != changes()) {
            announce();
        }
        job.chronicle.tick();
        job.endpoint.tick(nowMs);
    }

    private long changes() {
        return job.tasks.submitted + job.tasks.succeeded + job.tasks.failed + job.tasks.retried;
    }

    private void announce() {
        announced = changes();
        announceAtMs = job.nowMs + ANNOUNCE_EVERY_MS;
        job.endpoint.post(RecordId.of(job.settings.id()), null, new ToRecord.Running());
    }

    @Override
    public void flush(long nowMs) {
        job.nowMs = nowMs;
        if (over) {
            return;
        }
        do {
            job.settle();
            job.pools.flush();
        } while (job.calls.flush());
        if (job.directory.hostingIsOver()) {
            finish();
        }
        // What the job has asked of records, such as closing a detached group, must take effect first.
        if (finishing && !finishSaid && !job.requests.expectsAnswers()) {
            finishSaid = true;
            job.chronicle.tell();
            job.endpoint.tellLedger(new ToLedger.Finish());
        }
        job.handovers.flush();
        job.peers.flush();
        job.endpoint.flush(nowMs);
    }

    @Override
    public boolean busy() {
        return !over
                && (job.endpoint.busy()
                        || job.pools.busy()
                        || job.leases.busy()
                        || job.tasks.busy()
                        || job.actors.busy()
                        || job.directory.busy()
                        || job.requests.busy()
                        || job.handovers.busy()
                        || job.groups.busy()
                        || job.evictions.busy()
                        || job.backPressure.busy()
                        || job.trials.busy()
                        || job.chronicle.busy()
                        || announced != changes());
    }
}
