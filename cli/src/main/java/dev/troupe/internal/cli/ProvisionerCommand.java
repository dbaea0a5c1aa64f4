package dev.troupe.internal.cli;

import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.autoscaler.provider.ProviderGuard;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.autoscaler.provider.ProvisionerServer;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.Home;
import java.io.IOException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "provisioner",
        hidden = true,
        description = "Launches and stops nodes for heads that have no right to. The Helm chart runs it.")
final class ProvisionerCommand implements Runnable {
    @Option(names = "--config", required = true, paramLabel = "cluster.yaml", description = "The heads' file.")
    private Path file = Path.of("");

    @Option(names = "--host", paramLabel = "HOST", description = "The address to listen on. Default: ${DEFAULT-VALUE}.")
    private String host = "127.0.0.1";

    @Override
    public void run() {
        Path state = Providers.stateIn(Home.directory());
        try (ProviderGuard guard = new ProviderGuard(
                        () -> ClusterFile.readToRun(file, Providers.types()),
                        config -> Providers.openInProvisioner(config, state));
                ProvisionerServer server =
                        new ProvisionerServer(guard, CredentialsFile.own(), host, Addresses.DEFAULT_PORT)) {
            System.out.println("ready " + host + ":" + server.port());
            server.serve();
        } catch (IOException | IllegalArgumentException e) {
            throw new CommandException("the provisioner cannot run: " + e.getMessage(), e);
        }
    }
}
