package dev.troupe.testkit;

/** A worker JVM of a {@link TestNode}. */
public final class TestWorker {
    private final ProcessHandle process;
    private final Site site;

    TestWorker(ProcessHandle process, Site site) {
        this.process = process;
        this.site = site;
    }

    /** Returns what {@code ProcessHandle.current().pid()} gives in the tasks and actors that it runs. */
    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return Site.isRunning(process);
    }

    /** Sends SIGKILL, and returns once the process has ended. */
    public void kill() {
        process.destroyForcibly();
        TestCluster.await(this + " ends", () -> !isAlive());
    }

    /** Freezes the process with SIGSTOP. */
    public void pause() {
        site.pause(process);
    }

    /** Lets a paused process go on. */
    public void resume() {
        site.resume(process);
    }

    @Override
    public String toString() {
        return "worker " + pid();
    }
}
