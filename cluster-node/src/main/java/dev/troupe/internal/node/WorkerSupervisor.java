package dev.troupe.internal.node;

import dev.troupe.internal.link.Link;
import dev.troupe.internal.link.LocalSockets;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Wire;
import dev.troupe.internal.wire.WorkerId;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The node's worker JVMs and programs. It sees to it that none outlives the node, whatever became of their actors. */
final class WorkerSupervisor implements AutoCloseable {
    final JobStandIns standIns;

    final Busyness busyness = new Busyness();

    private final Path socket;
    private final Path folder;
    private final byte[] input;
    private final Map<WorkerId, WorkerProcess> processes = new ConcurrentHashMap<>();
    private final Map<WorkerId, ProgramIo> programs = new ConcurrentHashMap<>();
    private final PmixHosts pmixHosts = new PmixHosts();
    private boolean closed;

    WorkerSupervisor(Path socket, Path folder, byte[] input) {
        this.folder = folder;
        this.input = input;
        this.socket = socket;
        standIns = new JobStandIns(folder);
    }

    WorkerProcess add(WorkerId id) {
        WorkerProcess process = new WorkerProcess(id, ScratchFolders.of(folder, id));
        processes.put(id, process);
        var _ = process.ended.whenComplete((_, _) -> {
            ScratchFolders.delete(LocalSockets.ofWorker(socket, id));
            processes.remove(id);
        });
        return process;
    }

    synchronized ProgramIo addProgram(WorkerId id) {
        ProgramIo program = new ProgramIo(ScratchFolders.of(folder, id), pmixHosts);
        programs.put(id, program);
        var _ = program.gone.whenComplete((_, _) -> programs.remove(id));
        if (closed) {
            program.discard();
        }
        return program;
    }

    synchronized void start(WorkerProcess process, JvmProfile profile, WorkerOutput.Sink output) {
        if (!closed) {
            try {
                byte[] its = Wire.encode(List.of(new LinkMessage.WorkerProfile(profile)));
                byte[] both = ByteBuffer.allocate(input.length + its.length)
                        .put(input)
                        .put(its)
                        .array();
                process.start(WorkerCommand.of(process.id, profile, socket, process.folder), both, output);
            } catch (RuntimeException e) {
                // Were its actor to fail here, the process would never end, and would stay in the table.
                process.failedToStart(e);
            }
        }
    }

    void killCommand(WorkerId worker, long pid, String why) {
        WorkerProcess process = processes.get(worker);
        if (process != null) {
            process.killCommand(pid, why);
        }
    }

    List<WorkerProcess> jvms() {
        return List.copyOf(processes.values());
    }

    /** Returns the JVMs and the programs that have been started. */
    Map<Long, WorkerId> byPid() {
        Map<Long, WorkerId> found = new HashMap<>();
        processes.forEach((id, process) -> process.handle().ifPresent(handle -> found.put(handle.pid(), id)));
        programs.forEach((id, program) -> program.started().ifPresent(running -> found.put(running.pid(), id)));
        return found;
    }

    /** Gives a worker its link, or closes the link if we are not waiting for that worker. */
    @Nullable
    WorkerProcess connected(WorkerId id, Link link) {
        WorkerProcess process = processes.get(id);
        if (process != null && process.connected(link)) {
            return process;
        }
        link.close();
        return null;
    }

    @Override
    public synchronized void close() {
        closed = true;
        List<WorkerProcess> all = List.copyOf(processes.values());
        for (WorkerProcess process : all) {
            process.output.unblock();
            process.dismiss();
        }
        List<ProgramIo> left = List.copyOf(programs.values());
        left.forEach(ProgramIo::discard);
        left.forEach(ProgramIo::awaitEnd);
        pmixHosts.close();
        all.forEach(WorkerProcess::awaitEnd);
    }
}
