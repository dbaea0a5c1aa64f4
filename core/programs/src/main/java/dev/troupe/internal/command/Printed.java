package dev.troupe.internal.command;

import dev.troupe.CommandResult;

/** A command's result. Task caches keep it under this name, with these components. */
record Printed(String stdout, String stderr) implements CommandResult {
    @Override
    public int exitCode() {
        return 0;
    }

    @Override
    public String toString() {
        return "CommandResult[stdout=" + stdout + ", stderr=" + stderr + "]";
    }
}
