package dev.troupe.internal.cli;

import dev.troupe.internal.spawn.ThisProgram;
import dev.troupe.internal.store.core.SizeText;
import dev.troupe.internal.submitted.SubmittedJob;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

abstract class JobCommand implements Callable<Integer> {
    @Mixin
    private ClusterOption cluster = new ClusterOption();

    @Parameters(paramLabel = "ID", description = "The id that 'troupe submit' printed.")
    private String id = "";

    private boolean wasHeld;

    @Override
    public final Integer call() throws IOException, InterruptedException {
        try (SubmittedJob job = SubmittedJob.find(cluster.addresses(), id)) {
            return run(job);
        }
    }

    abstract int run(SubmittedJob job) throws IOException, InterruptedException;

    private static void tell(String news) {
        System.err.println("troupe: " + news);
    }

    /** Returns the job's status, and says so if something new holds it up. */
    SubmissionRequest.Status follow(SubmittedJob job) throws InterruptedException {
        SubmissionRequest.Status status = job.status();
        tellIfHeld(status);
        return status;
    }

    void tellIfHeld(SubmissionRequest.Status status) {
        String held = status.durable() == null ? null : status.durable().held();
        if (held != null && !wasHeld) {
            tell("job " + status.label() + " is held: " + held);
        }
        wasHeld = held != null;
    }

    @Command(
            name = "remove",
            description = "Deletes a submitted job that has ended, with its log, its folder and its recorded results.")
    static final class Remove extends JobCommand {
        @Option(names = "--force", description = "Remove it even if it is another user's.")
        private boolean force;

        @Override
        int run(SubmittedJob job) throws InterruptedException {
            var _ = job.ask(
                    new SubmissionRequest.Remove(job.id, new SubmissionRequest.Requester(ThisProgram.user(), force)));
            System.out.println("removed " + job.label);
            return 0;
        }
    }

    @Command(
            name = "stop",
            description = "Stops a submitted job: SIGTERM, and SIGKILL after 3 s. Returns when it has ended.")
    static final class Stop extends JobCommand {
        @Option(names = "--force", description = "Stop it even if it is another user's.")
        private boolean force;

        @Override
        int run(SubmittedJob job) throws InterruptedException {
            job.waitPatiently(JobCommand::tell);
            SubmissionRequest.State state = job.status(new SubmissionRequest.Stop(
                            job.id, new SubmissionRequest.Requester(ThisProgram.user(), force)))
                    .state();
            System.out.println(
                    state == SubmissionRequest.State.STOPPED
                            ? "stopped " + job.label
                            : "job " + job.label + " had " + state.word() + " already");
            return 0;
        }
    }

    @Command(name = "logs", description = "Prints what a submitted job has written to its standard output and error.")
    static final class Logs extends JobCommand {
        @Option(
                names = {"-f", "--follow"},
                description = "Go on printing until the job ends.")
        private boolean follow;

        @Override
        int run(SubmittedJob job) throws InterruptedException {
            if (follow) {
                job.waitPatiently(JobCommand::tell);
            }
            if (job.readLog(0, follow, this::tellIfHeld, Logs::print)) {
                var _ = job.ask(new SubmissionRequest.Fetched(job.id, SubmissionRequest.Output.LOG));
            }
            return 0;
        }

        private static boolean print(long askedFor, SubmissionRequest.Chunk chunk) {
            if (chunk.offset() > askedFor) {
                tell(SizeText.of(chunk.offset() - askedFor) + " of the log are no longer kept");
            }
            System.out.write(chunk.bytes(), 0, chunk.bytes().length);
            return !System.out.checkError();
        }
    }

    @Command(name = "wait", description = "Waits for a submitted job to end, and exits with its code.")
    static final class Wait extends JobCommand {
        @Option(
                names = "--output",
                paramLabel = "DIR",
                description = "Copies the job's folder here, replacing files of the same names.")
        private @Nullable Path output;

        @Override
        int run(SubmittedJob job) throws InterruptedException {
            job.waitPatiently(JobCommand::tell);
            Path folder = output == null ? null : output.toAbsolutePath().normalize();
            try {
                if (folder != null) {
                    Files.createDirectories(folder);
                }
                SubmissionRequest.Status status = follow(job);
                for (; status.state() == SubmissionRequest.State.RUNNING; status = follow(job)) {
                    Thread.sleep(SubmittedJob.LOOK_EVERY);
                }
                if (folder != null) {
                    JobFileTransfer.download(job, folder);
                }
                if (status.state() != SubmissionRequest.State.SUCCEEDED) {
                    String why =
                            status.durable() == null || status.durable().why().equals("it was stopped")
                                    ? ""
                                    : status.durable().why();
                    System.err.println("troupe: job " + job.label
                            + (status.state() == SubmissionRequest.State.STOPPED ? " was stopped" : " failed")
                            + ", with code "
                            + status.code() + (why.isEmpty() ? "" : ": " + why) + "; see 'troupe logs " + job.label
                            + "'");
                }
                return status.code();
            } catch (IOException e) {
                throw new CommandException("cannot copy the job's folder to " + output + ": " + e, e);
            }
        }
    }
}
