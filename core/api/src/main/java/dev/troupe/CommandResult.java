package dev.troupe;

/** What a command that succeeded has printed. */
public interface CommandResult {
    /** Returns the last MiB of its standard output, as UTF-8, and warns on standard error if there was more. It is empty after {@link Command#stdoutTo}. */
    String stdout();

    /** Returns the last 8 KiB of its standard error, as UTF-8. */
    String stderr();

    /** Returns zero, as any other code fails the ref. */
    int exitCode();
}
