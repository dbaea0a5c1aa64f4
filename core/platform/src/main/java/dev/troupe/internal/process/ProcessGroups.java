package dev.troupe.internal.process;

import java.io.IOException;

public final class ProcessGroups {
    private ProcessGroups() {}

    /** Kills a process's descendants, and its group if it leads one, which reaches the orphans of a dead leader too. */
    public static void kill(ProcessHandle process, boolean leadsGroup) {
        process.descendants().forEach(ProcessHandle::destroyForcibly);
        if (!leadsGroup) {
            return;
        }
        try {
            // The JDK cannot signal a group. A group's id is not given out again while any process is in it.
            new ProcessBuilder("/bin/sh", "-c", "kill -s KILL -- -" + process.pid())
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start()
                    .onExit()
                    .join();
        } catch (IOException e) {
            // There is no shell, or no room for another process; the descendants that could be found are gone.
        }
    }
}
