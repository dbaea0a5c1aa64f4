package dev.troupe.internal.command;

import dev.troupe.CommandResult;

/** The result of a command whose standard output was too long to keep. Task caches keep it under this name, with these components. */
record PrintedInPart(String program, long droppedBytes, String endOfStdout, String stderr) implements CommandResult {
    @Override
    public String stdout() {
        System.err.println("troupe: stdout() lacks the first " + droppedBytes + " bytes that " + program
                + " printed, as it has only the last MiB; for all of them, use stdoutTo");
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
