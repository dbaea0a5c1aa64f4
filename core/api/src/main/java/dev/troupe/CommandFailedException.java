package dev.troupe;

/** A command could not start, exited with a code other than zero, or did not write one of its outputs. */
public final class CommandFailedException extends TroupeException {
    private static final long serialVersionUID = 1;

    private final int exitCode;
    private final String stderr;

    public CommandFailedException(String message, int exitCode, String stderr) {
        super(message);
        this.exitCode = exitCode;
        this.stderr = stderr;
    }

    /** Returns its code: 128 plus the signal if one ended it, 127 if it could not start, and 0 if an output is missing. */
    public int exitCode() {
        return exitCode;
    }

    /** Returns the last 8 KiB of its standard error, as UTF-8. */
    public String stderr() {
        return stderr;
    }
}
