package dev.troupe.internal.submitted;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.connect.HeadTimeout;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.spawn.DetachedProcess;
import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.internal.spawn.TroupeCommand;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Starts drivers on a head, each under a {@link DriverSupervisor}.
 *
 * @param address where they connect
 * @param patience how long they wait for a head
 */
record DriverLauncher(Path state, String address, Duration patience) {
    /** Starts the names under which a supervisor gets its job's {@code NAME=VALUE}s. A shell on the way would drop odd names. */
    static final String VARIABLE = "TROUPE_JOB_ENV_";

    /** Tells the supervisors of the jobs in a folder that this process is their head. */
    static synchronized void announce(Path root) throws IOException {
        AtomicFile.replace(
                Home.create(root).resolve("head"),
                ProcessRecord.of(ProcessHandle.current())
                        .orElseThrow()
                        .toString()
                        .getBytes(UTF_8));
    }

    /** Returns a job's command as users would type it, cut to a length that lists can hold. */
    static String commandOf(SubmissionRequest.Start order) {
        return ThisProgram.shown(
                order.classPath().isEmpty()
                        ? List.of("tune", order.name())
                        : Stream.concat(Stream.of(order.name()), order.arguments().stream())
                                .toList());
    }

    /**
     * Returns the supervisor.
     *
     * @param outlivesHead how long the driver goes on without this head
     * @param options more options of the driver's JVM
     */
    ProcessRecord start(
            JobFolder folder, JobId job, SubmissionRequest.Start order, Duration outlivesHead, List<String> options)
            throws IOException {
        List<String> command = new ArrayList<>(TroupeCommand.small(DriverSupervisor.class));
        command.addAll(List.of(
                folder.path().toString(),
                folder.path().resolveSibling("head").toString(),
                Long.toString(outlivesHead.toSeconds())));
        List<String> jvm = new ArrayList<>(List.of(
                "-Dtroupe.job-id=" + job,
                "-D" + HeadTimeout.SECONDS + "=" + patience.toSeconds(),
                "-Dtroupe.cache-dir=" + state.resolve("task-cache"),
                "-Dstdout.encoding=UTF-8",
                "-Dstderr.encoding=UTF-8"));
        jvm.addAll(options);
        command.addAll(TroupeCommand.line(jvm));
        if (order.classPath().isEmpty()) {
            command.add("tune");
        } else if (order.command() != null) {
            command.addAll(List.of(
                    order.command(),
                    "--shipped=" + folder.path().resolve(order.classPath().getFirst())));
            command.addAll(order.command().equals("program") ? List.of("--", order.name()) : List.of());
        } else {
            command.addAll(order.noCache() ? List.of("run", "--no-cache") : List.of("run"));
            order.classPath()
                    .forEach(
                            entry -> command.add("--class-path=" + folder.path().resolve(entry)));
            command.addAll(List.of("--main=" + order.mainClass(), "--submitted-as=" + order.name(), "--"));
        }
        command.addAll(order.arguments());
        Map<String, String> env = new HashMap<>(Map.of(
                "TROUPE_CLUSTER", address, "TROUPE_JOB_ID", job.toString(), ThisProgram.USER_VARIABLE, order.owner()));
        order.env().forEach((name, value) -> env.put(VARIABLE + env.size(), name + "=" + value));
        return DetachedProcess.start(command, folder.path(), 0, env).process();
    }
}
