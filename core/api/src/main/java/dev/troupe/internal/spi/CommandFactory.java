package dev.troupe.internal.spi;

import dev.troupe.Command;
import java.util.List;

/** What stands behind {@code Command.of}. */
public interface CommandFactory {
    static CommandFactory get() {
        return Services.find(CommandFactory.class, "dev.troupe:troupe-runtime");
    }

    Command command(List<String> argv);
}
