package dev.troupe.internal.submitted;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.process.InheritedEnvironment;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.process.StreamPump;
import dev.troupe.internal.spawn.AotConflicts;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * The small process that owns a submitted driver: its group, its log and its outcome. It is apart from the head, so that
 * the driver outlives a head that crashes. SIGTERM stops the job.
 */
public final class DriverSupervisor {
    static final Duration GRACE = Duration.ofSeconds(3);

    private final JobFolder folder;
    private final RotatingLog.Appender log;
    private final CountDownLatch over = new CountDownLatch(1);
    private final CompletableFuture<Optional<OwnedProcess>> driver = new CompletableFuture<>();
    private volatile boolean stopped;
    private long lostBytes;

    private DriverSupervisor(JobFolder folder) {
        this.folder = folder;
        log = folder.log().appender();
    }

    /** Takes the job's folder, the file in which its head names itself, the seconds to go on without that head, and the driver's command line. */
    public static void main(String[] args) throws IOException, InterruptedException {
        Locales.restore();
        DriverSupervisor supervisor = new DriverSupervisor(new JobFolder(Path.of(args[0])));
        Runtime.getRuntime().addShutdownHook(new Thread(supervisor::stop));
        Thread.ofPlatform().daemon().start(() -> supervisor.watch(Path.of(args[1]), Long.parseLong(args[2])));
        try {
            int code = supervisor.run(List.of(args).subList(3, args.length));
            supervisor.folder.writeOutcome(
                    supervisor.stopped
                            ? SubmissionRequest.State.STOPPED
                            : code == 0 ? SubmissionRequest.State.SUCCEEDED : SubmissionRequest.State.FAILED,
                    code);
        } finally {
            supervisor.driver.complete(Optional.empty());
            supervisor.over.countDown();
        }
    }

    private int run(List<String> command) throws IOException, InterruptedException {
        ProcessBuilder builder = new ProcessBuilder(command)
                .directory(folder.work().toFile())
                .redirectErrorStream(true)
                .redirectInput(new File("/dev/null"));
        InheritedEnvironment.trim(builder.environment());
        // The job's variables travel under a prefix, as one such as JAVA_TOOL_OPTIONS is not meant for this JVM.
        System.getenv().forEach((name, value) -> {
            if (name.startsWith(DriverLauncher.VARIABLE)) {
                builder.environment().remove(name);
                String[] halves = value.split("=", 2);
                builder.environment().put(halves[0], halves[1]);
            }
        });
        builder.environment().put("PWD", folder.work().toString());
        try (OwnedProcess process = OwnedProcess.start(Locales.forJvm(AotConflicts.avoid(builder)))) {
            driver.complete(Optional.of(process));
            StreamPump pump = new StreamPump(process.output(), this::append);
            folder.noteDriver(process.pid());
            int code = process.await();
            pump.awaitEnd();
            return code;
        } catch (IOException e) {
            say("the driver cannot start: " + e.getMessage());
            return OwnedProcess.NOT_STARTED;
        }
    }

    private synchronized void append(byte[] bytes) {
        try {
            if (lostBytes > 0) {
                log.append(("\ntroupe: up to " + lostBytes
                                + " bytes are missing here, as the head's disk took no writes\n")
                        .getBytes(UTF_8));
                lostBytes = 0;
            }
            log.append(bytes);
        } catch (IOException e) {
            // A full disk costs the log these bytes, and must not stop the job.
            lostBytes += bytes.length;
        }
    }

    private void say(String line) {
        append(("troupe: " + line + "\n").getBytes(UTF_8));
    }

    private void stop() {
        try {
            stopped = over.getCount() > 0;
            driver.join().ifPresent(process -> process.signal("TERM"));
            if (!over.await(GRACE.toMillis(), TimeUnit.MILLISECONDS)) {
                driver.join().ifPresent(OwnedProcess::kill);
                over.await();
            }
        } catch (InterruptedException e) {
            // The driver's group ends with this JVM.
        }
    }

    private void watch(Path headFile, long patienceSeconds) {
        for (long absent = 0; absent < patienceSeconds; absent = isAlive(headFile) ? 0 : absent + 1) {
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            if (Files.exists(folder.cutOffMark())) {
                System.exit(1);
            }
        }
        say("the driver is stopped, as its head has been gone for " + patienceSeconds + " s");
        System.exit(1);
    }

    private static boolean isAlive(Path headFile) {
        try {
            return ProcessRecord.parse(Files.readString(headFile))
                    .filter(ProcessRecord::isAlive)
                    .isPresent();
        } catch (IOException e) {
            return false;
        }
    }
}
