package dev.troupe.it.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.sun.security.auth.module.UnixSystem;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A network namespace. It has no name, so it goes with its last process, even if the test is killed. */
public final class Namespace implements AutoCloseable {
    private static final UnixSystem USER = new UnixSystem();

    /** The process that holds the namespace until its input closes. */
    final long pid;

    private final Process holder;
    private final List<Process> started = new ArrayList<>();

    public Namespace() throws IOException, InterruptedException {
        holder = asRoot(List.of("unshare", "--net", "sh", "-c", "echo $$; exec cat"))
                .start();
        String line = String.valueOf(holder.inputReader().readLine());
        if (!line.matches("\\d+")) {
            holder.getOutputStream().close();
            throw new IOException("cannot make a network namespace, which needs root or sudo -n: " + line);
        }
        pid = Long.parseLong(line);
        administer("ip link set lo up");
    }

    private static ProcessBuilder asRoot(List<String> command) {
        List<String> line = new ArrayList<>(USER.getUid() == 0 ? List.of() : List.of("sudo", "-n"));
        line.addAll(command);
        return new ProcessBuilder(line).redirectErrorStream(true);
    }

    private ProcessBuilder inside(List<String> command) {
        List<String> line = new ArrayList<>(List.of("nsenter", "--net", "--target", Long.toString(pid)));
        line.addAll(command);
        return asRoot(line).redirectInput(new File("/dev/null"));
    }

    /** Runs a script as root, which must succeed, and returns its output. */
    String administer(String script) throws IOException, InterruptedException {
        Process process = inside(List.of("bash", "-ec", "PATH=$PATH:/usr/sbin:/sbin\n" + script))
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertEquals(0, process.waitFor(), () -> script + "\n" + output);
        return output;
    }

    /** Starts {@code bin/troupe} as the test's user and under the laxest umask, with both its outputs in a file. */
    Process troupe(Path home, Path log, String... arguments) throws IOException {
        List<String> line = new ArrayList<>(List.of(
                "env",
                "TROUPE_HOME=" + home,
                "TROUPE_NO_BUILD=1",
                "TROUPE_NO_AOT=1",
                "TROUPE_JAVA_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData -Djava.io.tmpdir="
                        + home.getParent(),
                "JAVA_HOME=" + System.getProperty("java.home"),
                "sh",
                "-c",
                "umask 0; exec \"$0\" \"$@\"",
                Program.CHECKOUT.resolve("bin/troupe").toString()));
        line.addAll(List.of(arguments));
        return start(line, log);
    }

    /** Starts a command as the test's user, with both its outputs in a file. */
    public Process start(List<String> command, Path log) throws IOException {
        List<String> line = new ArrayList<>(List.of("--setuid=" + USER.getUid(), "--setgid=" + USER.getGid()));
        line.addAll(command);
        started.add(inside(line).redirectOutput(log.toFile()).start());
        return started.getLast();
    }

    @Override
    public void close() throws IOException {
        for (Process process : started) {
            // Under sudo the process itself is root's, and ends when its child has.
            List<ProcessHandle> family = process.descendants().toList();
            process.destroyForcibly();
            family.forEach(ProcessHandle::destroyForcibly);
            process.onExit().join();
        }
        holder.getOutputStream().close();
        holder.onExit().join();
    }
}
