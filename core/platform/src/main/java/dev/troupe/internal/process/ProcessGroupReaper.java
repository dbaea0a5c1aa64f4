package dev.troupe.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A shell that signals process groups, which the JDK cannot do. It also kills those that are left when its input
 * closes, as it does if this JVM is killed. It ends soon after the last group that it looks after.
 */
public final class ProcessGroupReaper {
    private static final String SCRIPT = """
            trap '' HUP INT PIPE TERM
            groups=' ' marks=' ' session=
            while read -r verb group; do
              case $verb in
                +) groups="$groups$group " ;;
                -) groups="${groups%% $group *} ${groups#* $group }" ;;
                expect) marks="$marks$group " ;;
                started) marks="${marks%% $group *} ${marks#* $group }" ;;
                session) session=$group ;;
                end) kill -s KILL -- "-$group"; echo ;;
                *) kill -s "$verb" -- "-$group" || kill -s "$verb" "$group"; echo ;;
              esac
            done
            for group in $groups; do kill -s KILL -- "-$group"; done
            [ -z "$session" ] || for file in /proc/[0-9]*/stat; do
              read -r line <"$file" && set -- ${line##*) } && [ "$4" = "$session" ] && kill -s KILL -- "-$3"
            done
            for mark in $marks; do
              for file in $(grep -lsxzF -e "$mark" /proc/[0-9]*/environ); do
                pid=${file#/proc/}
                kill -s KILL -- "-${pid%/*}" "${pid%/*}"
              done
            done
            """;

    // These get no answer. What is in its pipe reaches it even if this JVM dies.
    private static final String WATCH = "+";
    private static final String FORGET = "-";
    private static final String EXPECT = "expect";
    private static final String STARTED = "started";
    private static final String SESSION = "session";
    private static final Set<String> UNANSWERED = Set.of(WATCH, FORGET, EXPECT, STARTED, SESSION);

    private static final long LINGER_MS = 500;

    private static final Set<Long> GROUPS = new LinkedHashSet<>();
    private static @Nullable Process shell;

    /** The shell that has been told to end this JVM's session. */
    private static @Nullable Process knowsSession;

    private static boolean tidyingDue;
    private static int starting;

    private ProcessGroupReaper() {}

    interface Starter {
        Process start() throws IOException;
    }

    /**
     * The shell comes first, so that the program is unwatched for as short a time as can be.
     *
     * @param mark a variable that no other program has, as {@code NAME=VALUE}, by which the shell finds it even in that time
     */
    static Process start(@Nullable String mark, Starter starter) throws IOException {
        Process watcher;
        synchronized (ProcessGroupReaper.class) {
            watcher = shell();
            starting++;
            if (mark != null) {
                tell(watcher, EXPECT, mark);
            }
        }
        Process process = null;
        try {
            process = starter.start();
            return process;
        } finally {
            synchronized (ProcessGroupReaper.class) {
                started(process);
                if (mark != null) {
                    tell(watcher, STARTED, mark);
                }
            }
        }
    }

    /**
     * Like {@link #start}, in a JVM that leads a session of its own and stays in it, as does the program. The shell finds it by that, and so
     * is not woken for one that has gone when the starter returns, which would cost a tenth as much as the program.
     */
    static Process startInSession(Starter starter) throws IOException {
        synchronized (ProcessGroupReaper.class) {
            Process watcher = shell();
            if (!watcher.equals(knowsSession)) {
                tell(watcher, SESSION, ProcessHandle.current().pid());
                knowsSession = watcher;
            }
            starting++;
        }
        Process process = null;
        try {
            process = starter.start();
            return process;
        } finally {
            started(process instanceof SpawnedProcess spawned && spawned.wasBrief() ? null : process);
        }
    }

    private static synchronized void started(@Nullable Process process) {
        starting--;
        if (process != null) {
            GROUPS.add(process.pid());
            order(WATCH, process.pid());
        }
        ProcessGroupReaper.class.notifyAll();
        tidyLater();
    }

    static synchronized void signal(long group, String name) {
        if (!name.matches("[A-Z][A-Z0-9]*")) {
            throw new IllegalArgumentException("'" + name + "' is not the name of a signal");
        }
        order(name, group);
    }

    static synchronized void end(long group) {
        order("end", group);
        forget(group);
    }

    private static synchronized void forget(long group) {
        order(FORGET, group);
        GROUPS.remove(group);
        tidyLater();
    }

    /** Kills every group, for a JVM that is about to kill its descendants, and so the shell. */
    public static synchronized void endAll() {
        try {
            while (starting > 0) {
                ProcessGroupReaper.class.wait();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        List.copyOf(GROUPS).forEach(ProcessGroupReaper::end);
    }

    private static void order(String verb, long group) {
        try {
            if (GROUPS.contains(group)) {
                tell(shell(), verb, group);
            }
        } catch (IOException e) {
            // There is no room for another shell. The program itself is still killed through its handle.
        }
    }

    private static Process shell() throws IOException {
        if (shell != null && shell.isAlive()) {
            return shell;
        }
        List<String> command = new ArrayList<>(OwnedProcess.SETSID.stream().toList());
        command.addAll(List.of("/bin/sh", "-c", SCRIPT, "troupe-reaper"));
        Process started = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        shell = started;
        GROUPS.forEach(group -> tell(started, WATCH, group));
        return started;
    }

    /** Returns once a signal has been sent. */
    private static void tell(Process running, String verb, Object subject) {
        try {
            running.getOutputStream().write((verb + " " + subject + "\n").getBytes(UTF_8));
            running.getOutputStream().flush();
            if (!UNANSWERED.contains(verb)) {
                var _ = running.getInputStream().read();
            }
        } catch (IOException e) {
            // Someone has killed it. The next order starts another, which is told every group.
        }
    }

    /** An idle shell is kept a little, as starting it costs more than a short program does. */
    private static void tidyLater() {
        if (shell != null && !tidyingDue) {
            tidyingDue = true;
            CompletableFuture.delayedExecutor(LINGER_MS, TimeUnit.MILLISECONDS).execute(ProcessGroupReaper::tidy);
        }
    }

    private static synchronized void tidy() {
        tidyingDue = false;
        if (GROUPS.isEmpty() && starting == 0 && shell != null) {
            shell.destroyForcibly();
            shell = null;
        }
    }
}
