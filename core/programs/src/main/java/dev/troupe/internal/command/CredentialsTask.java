package dev.troupe.internal.command;

import dev.troupe.Task;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.Home;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Returns the text of its node's credentials file.
 *
 * @param step what to take that file to first, if it is behind
 */
public record CredentialsTask(@Nullable String step) implements Task<String> {
    @Override
    public String call() {
        Path file = CredentialsFile.location(Home.directory());
        if (step != null) {
            CredentialsFile.advance(file, Credentials.parse(step, "the command"));
        }
        return CredentialsFile.read(file).export();
    }

    @Override
    public String toString() {
        return "credentials";
    }
}
