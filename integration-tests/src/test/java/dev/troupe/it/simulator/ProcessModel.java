package dev.troupe.it.simulator;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.node.core.ProcessCore;
import dev.troupe.internal.node.core.WorkerExit;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.ProcessCall;
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** A Process actor: the real core, over a program that meets the other ranks in a PMI barrier, prints, and exits. */
final class ProcessModel implements ProcessCore.Effects {
    final ProcessCore core;
    private final World world;
    private final NodeModel node;
    private final WorkerId id;
    private final Timeline.Pipe mailbox;
    private final Deque<Runnable> steps = new ArrayDeque<>();
    private LaunchModel launch;
    private int rank;
    private boolean running;
    private boolean alive = true;

    /** The program waits until what it wrote has been taken, or until it has a PMI answer. */
    private boolean writing;

    private boolean asking;

    ProcessModel(World world, NodeModel node, WorkerId id) {
        this.world = world;
        this.node = node;
        this.id = id;
        mailbox = world.time.pipe();
        core = new ProcessCore(new ProcessReply.Located(node.spec.name(), "folder"), this);
    }

    void tell(Runnable input) {
        mailbox.send(world.dice.between(0, 1), () -> {
            if (alive && node.alive) {
                input.run();
            }
        });
    }

    @Override
    public void start(ProcessCall.Start order) {
        launch = world.launches.get(order.pmiId());
        rank = Integer.parseInt(order.env().get("TROUPE_RANK"));
        Invariant.RANKS_END_AS_ONE.require(launch.started.add(rank), null, "rank " + rank + " started twice");
        running = true;
        for (String command : List.of("init", "barrier_in", "finalize")) {
            steps.add(() -> {
                asking = true;
                emit(ProcessCore.Outlet.PMI, "cmd=" + command + "\n");
            });
        }
        LaunchModel.chunksOf(rank).forEach(chunk -> steps.add(() -> emit(ProcessCore.Outlet.OUT, chunk)));
        steps.add(() -> exit(rank == launch.failing ? LaunchModel.CODE : 0));
        goOn();
    }

    private void emit(ProcessCore.Outlet outlet, String text) {
        writing = true;
        core.wrote(outlet, text.getBytes(UTF_8));
    }

    private void goOn() {
        world.time.after(
                world.dice.between(0, 30),
                () -> tell(() -> {
                    if (running && !writing && !asking) {
                        steps.remove().run();
                    }
                }));
    }

    private void exit(int code) {
        if (running) {
            running = false;
            core.exited(new ProcessReply.Exit(code, null));
            tell(core::drained);
        }
    }

    @Override
    public void resume(ProcessCore.Outlet outlet) {
        writing = false;
        goOn();
    }

    @Override
    public void answerPmi(String lines) {
        Invariant.RANKS_END_AS_ONE.require(
                !lines.contains("barrier_out") || launch.started.size() == launch.size,
                null,
                "a barrier opened too soon");
        asking = false;
        goOn();
    }

    @Override
    public void write(byte[] bytes) {
        world.time.after(world.dice.between(0, 50), () -> tell(() -> core.written(running)));
    }

    @Override
    public void signal(String name) {
        if (name.equals("KILL") || world.dice.chance(0.7)) {
            tell(() -> exit(name.equals("KILL") ? 137 : 143));
        }
    }

    @Override
    public void kill() {
        signal("KILL");
    }

    @Override
    public void report(FromProcess message) {
        node.tell(it -> it.fromWorker(id, List.of(message)));
    }

    @Override
    public void end() {
        Invariant.RANKS_END_AS_ONE.require(!running, null, "a Process actor ended before its program");
        alive = false;
        node.tell(it -> {
            node.processes.remove(id);
            it.workerExited(id, WorkerExit.of("has ended"));
        });
    }
}
