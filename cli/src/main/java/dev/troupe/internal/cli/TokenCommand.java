package dev.troupe.internal.cli;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "token",
        description = "Prints the bearer token for the nodes' HTTP ports.",
        footer = {
            "",
            "Example:",
            "  troupe token | sed 's/^/Authorization: Bearer /' | curl -H @- 127.0.0.1:7401/cluster/members"
        })
final class TokenCommand implements Runnable {
    @Option(names = "--read-only", description = "A token for metrics and listings, which can change nothing.")
    private boolean readOnly;

    @Override
    public void run() {
        Credentials credentials = CredentialsFile.own();
        System.out.println(readOnly ? credentials.readOnlyToken() : credentials.bearerToken());
    }
}
