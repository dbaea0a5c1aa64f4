package dev.troupe.internal.cli;

import dev.troupe.Cluster;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.Home;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "credentials",
        description = "Moves a cluster's credentials between machines, or replaces them.",
        footer = {"", "Example:", "  troupe credentials export | ssh HOST troupe credentials import"},
        subcommands = {
            CredentialsCommand.Export.class,
            CredentialsCommand.Import.class,
            CredentialsCommand.Replace.class,
            CredentialsCommand.Authority.class
        })
final class CredentialsCommand {
    private CredentialsCommand() {}

    private static boolean isStandardStream(Path file) {
        return file.toString().equals("-");
    }

    @Command(
            name = "export",
            description = "Writes this machine's credentials. Whoever has them can run code on its clusters.")
    static final class Export implements Runnable {
        @Parameters(
                arity = "0..1",
                paramLabel = "FILE",
                description = "A file that only you will be able to read. Default: standard output.")
        private Path file = Path.of("-");

        @Override
        public void run() {
            Credentials credentials = CredentialsFile.own();
            if (isStandardStream(file) || (Files.exists(file) && !Files.isRegularFile(file))) {
                pour(credentials);
            } else {
                CredentialsFile.replace(file, credentials)
                        .ifPresent(kept -> System.err.println("troupe: what " + file + " held is now in " + kept));
            }
        }

        private void pour(Credentials credentials) {
            try {
                if (isStandardStream(file)) {
                    System.out.print(credentials.export());
                } else {
                    Files.writeString(file, credentials.export());
                }
            } catch (IOException e) {
                throw new CommandException("cannot write to " + file + ": " + e.getMessage(), e);
            }
        }
    }

    @Command(
            name = "replace",
            description = {
                "Gives a running cluster and this machine new credentials, and has the old ones refused. Jobs go on.",
                "If it is cut off, run it again."
            })
    static final class Replace implements Callable<Integer> {
        @Mixin
        private ClusterOption cluster = new ClusterOption();

        @Option(
                names = "--secret",
                paramLabel = "[NAMESPACE/]NAME",
                description = "The Kubernetes Secret that the nodes mount. It is changed with kubectl.")
        private @Nullable String secret;

        @Override
        public Integer call() throws InterruptedException {
            CredentialsSecret mounted = secret == null ? null : new CredentialsSecret(secret);
            Path own = CredentialsFile.location(Home.directory());
            try (Cluster job = ClusterOption.openWithoutCode(cluster.addresses())) {
                new CredentialsReplacement(job, own, mounted).run();
            }
            System.err.println("troupe: the nodes and " + own
                    + " have new credentials; give them to other machines with 'troupe credentials export'");
            return 0;
        }
    }

    @Command(
            name = "authority",
            description = "Prints the certificate that clients of the HTTPS ports should trust. It is no secret.")
    static final class Authority implements Runnable {
        @Override
        public void run() {
            System.out.print(CredentialsFile.own().authority());
        }
    }

    @Command(
            name = "import",
            description = "Makes exported credentials this machine's. The earlier ones are kept beside them.")
    static final class Import implements Runnable {
        @Parameters(arity = "0..1", paramLabel = "FILE", description = "What 'export' wrote. Default: standard input.")
        private Path file = Path.of("-");

        @Override
        public void run() {
            Path own = CredentialsFile.location(Home.directory());
            CredentialsFile.replace(own, read())
                    .ifPresent(
                            kept -> System.err.println(
                                    "troupe: the earlier credentials are now in " + kept
                                            + "; nodes that are running keep them until they are restarted, unless these replace them"));
            System.err.println("troupe: imported the credentials to " + own);
        }

        private Credentials read() {
            try {
                return isStandardStream(file)
                        ? CredentialsFile.read(System.in, "standard input")
                        : CredentialsFile.read(file);
            } catch (IOException e) {
                throw new CommandException("cannot read standard input: " + e.getMessage(), e);
            }
        }
    }
}
