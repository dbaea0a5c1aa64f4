package dev.troupe.internal.cli;

import dev.troupe.internal.credentials.CredentialsFile;
import picocli.CommandLine.Command;

/** Prints the token that a node's HTTP port wants. */
@Command(
        name = "token",
        description = "Prints the bearer token for the nodes' HTTP ports.",
        footer = {
            "",
            "Example:",
            "  troupe token | sed 's/^/Authorization: Bearer /' | curl -H @- 127.0.0.1:7401/cluster/members"
        })
final class TokenCommand implements Runnable {
    @Override
    public void run() {
        System.out.println(CredentialsFile.own().bearerToken());
    }
}
