package dev.troupe.internal.cli;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.http.SignIn;
import dev.troupe.internal.submitted.Heads;
import java.time.Instant;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Prints a link that signs a browser in. */
@Command(
        name = "dashboard",
        description = "Prints a link to the dashboard. For five minutes it signs in any browser that opens it.")
final class DashboardCommand implements Runnable {
    @Mixin
    private ClusterOption cluster = new ClusterOption();

    @Override
    public void run() {
        HostPort head = HostPort.parse(Heads.pick(cluster.addresses()));
        System.out.println(new SignIn(CredentialsFile.own(), Instant::now)
                .link(new HostPort(head.host(), head.port() + HostPort.HTTP)));
    }
}
