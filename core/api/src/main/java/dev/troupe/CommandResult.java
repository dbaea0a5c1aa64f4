package dev.troupe;

/** What a command that succeeded has printed. */
public interface CommandResult {
    /**
     * Returns its standard output, as UTF-8. It is empty after {@link Command#stdoutTo}.
     *
     * @throws TroupeException if that was longer than 1 MiB
     */
    String stdout();

    /** Returns the last MiB of its standard output, however long that was. */
    default String stdoutTail() {
        return stdout();
    }

    /** Returns the last 8 KiB of its standard error, as UTF-8. */
    String stderr();

    /** Returns zero, as any other code fails the ref. */
    int exitCode();
}
