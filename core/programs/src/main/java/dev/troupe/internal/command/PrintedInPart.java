package dev.troupe.internal.command;

import dev.troupe.CommandResult;
import dev.troupe.TroupeException;

/** The result of a command whose standard output was too long to keep. Task caches keep it under this name, with these components. */
record PrintedInPart(String program, long droppedBytes, String endOfStdout, String stderr) implements CommandResult {
    @Override
    public String stdout() {
        throw new TroupeException(
                program + " printed " + droppedBytes + " bytes more than the 1 MiB that stdout() can return;"
                        + " use Command.stdoutTo for all of its output, or stdoutTail() for the end");
    }

    @Override
    public String stdoutTail() {
        return endOfStdout;
    }

    @Override
    public int exitCode() {
        return 0;
    }

    @Override
    public String toString() {
        return "CommandResult[stdout=..." + endOfStdout + ", stderr=" + stderr + "]";
    }
}
