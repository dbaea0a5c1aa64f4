package dev.troupe.internal.cli;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.http.SignIn;
import dev.troupe.internal.submitted.Heads;
import java.time.Instant;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
        name = "dashboard",
        description = "Prints a link to the dashboard. For five minutes it signs in any browser that opens it.")
final class DashboardCommand implements Runnable {
    @Mixin
    private ClusterOption cluster = new ClusterOption();

    @Override
    public void run() {
        HostPort head = HostPort.parse(Heads.pick(cluster.addresses()));
        Credentials credentials = CredentialsFile.own();
        if (SignIn.needsTls(head.host())) {
            System.err.println(
                    "troupe: a browser will warn of the cluster's own certificate; go on if its SHA-256 fingerprint is "
                            + credentials.fingerprint());
        }
        System.out.println(
                new SignIn(credentials, Instant::now).link(new HostPort(head.host(), head.port() + HostPort.HTTP)));
    }
}
