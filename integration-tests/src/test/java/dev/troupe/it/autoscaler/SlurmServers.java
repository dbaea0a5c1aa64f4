package dev.troupe.it.autoscaler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.spawn.FreePorts;
import dev.troupe.internal.spawn.ToolRun;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A Slurm of a test's own, on loopback: munged, slurmctld, and a slurmd for each of the machines n1 and n2. */
final class SlurmServers {
    /** KillOnBadExit and WaitTime are as a site may have them, where one task's exit ends the others. */
    private static final String CONFIGURATION = """
            ClusterName=test
            SlurmctldHost=localhost(127.0.0.1)
            SlurmctldPort=PORT0
            SlurmUser=USER
            SlurmdUser=USER
            AuthInfo=socket=FOLDER/munge.socket
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            StateSaveLocation=FOLDER/state
            SlurmctldPidFile=FOLDER/slurmctld.pid
            SlurmdPidFile=FOLDER/%n.pid
            SlurmdSpoolDir=FOLDER/%n
            SlurmdParameters=config_overrides
            ProctrackType=proctrack/linuxproc
            TaskPlugin=task/none
            TaskProlog=FOLDER/prolog
            MailProg=/bin/true
            SelectType=select/cons_tres
            SelectTypeParameters=CR_CPU
            SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
            KillOnBadExit=1
            WaitTime=1
            NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=PORT1 CPUs=2 RealMemory=2000
            NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=PORT2 CPUs=2 RealMemory=2000
            PartitionName=main Nodes=n1,n2 Default=YES
            PartitionName=closed Nodes=n1,n2 State=DOWN
            """;

    final Path configuration;

    private final Path folder;
    private final String user;
    private final List<Process> daemons = new ArrayList<>();

    SlurmServers(Path folder) {
        this(folder, System.getProperty("user.name"));
    }

    /** Only root can give another user than itself, who then owns the folder and runs the daemons and the commands. */
    SlurmServers(Path folder, String user) {
        this.folder = folder;
        this.user = user;
        configuration = folder.resolve("slurm.conf");
    }

    /** Returns a command line that runs a command as this Slurm's user. */
    List<String> asUser(List<String> command) {
        return user.equals(System.getProperty("user.name"))
                ? command
                : Stream.concat(
                                Stream.of("setpriv", "--reuid=" + user, "--regid=65534", "--clear-groups"),
                                command.stream())
                        .toList();
    }

    private Path give(Path file) throws IOException {
        return Files.setOwner(
                file, file.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName(user));
    }

    void start() throws IOException, InterruptedException {
        // Slurm listens at the address of the machine's name, so its programs are told that this is localhost.
        List<String> prefix = List.of("env", "LD_PRELOAD=libnss_wrapper.so", "NSS_WRAPPER_HOSTNAME=localhost");
        Path prolog = Files.writeString(
                folder.resolve("prolog"),
                "#!/bin/sh\nprintf 'export %s\\n' " + String.join(" ", prefix.subList(1, 3)) + "\n");
        assertTrue(give(prolog).toFile().setExecutable(true));
        int port = FreePorts.findFree(Set.of());
        String text = CONFIGURATION;
        for (int i = 0; i < 3; i++) {
            text = text.replace("PORT" + i, Integer.toString(port + i));
        }
        Files.writeString(configuration, text.replace("USER", user).replace("FOLDER", folder.toString()));

        startMunge();
        daemon("slurmctld", prefix, List.of("/usr/sbin/slurmctld", "-D"));
        for (String machine : List.of("n1", "n2")) {
            daemon(machine, prefix, List.of("/usr/sbin/slurmd", "-D", "-N", machine));
        }
        TestCluster.await(
                "both machines are idle",
                () -> run("sinfo", "-h", "-p", "main", "-o", "%D %T").equals("2 idle"));
    }

    private void startMunge() throws IOException {
        Files.setPosixFilePermissions(give(folder), PosixFilePermissions.fromString("rwxr-xr-x"));
        byte[] secret = new byte[128];
        new SecureRandom().nextBytes(secret);
        Path key = Files.write(give(Files.createTempFile(folder, "munge", ".key")), secret);
        Path socket = folder.resolve("munge.socket");
        daemon(
                "munged",
                List.of(),
                List.of(
                        "/usr/sbin/munged",
                        "-F",
                        "--key-file=" + key,
                        "--socket=" + socket,
                        "--pid-file=" + folder.resolve("munge.pid"),
                        "--seed-file=" + folder.resolve("munge.seed")));
        TestCluster.await("munged listens", () -> Files.exists(socket));
    }

    private void daemon(String name, List<String> prefix, List<String> command) throws IOException {
        List<String> line = new ArrayList<>(prefix);
        line.addAll(command);
        ProcessBuilder builder = new ProcessBuilder(asUser(line))
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve(name + ".log").toFile());
        builder.environment().put("SLURM_CONF", configuration.toString());
        daemons.add(builder.start());
    }

    /** Runs a command that must succeed, and returns its output. */
    String run(String... command) {
        try {
            ToolRun.Result result = ToolRun.of(asUser(List.of(command)))
                    .env(Map.of("SLURM_CONF", configuration.toString()))
                    .run();
            assertEquals(0, result.code(), result::toString);
            return result.out().strip();
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Returns the ids of the jobs that have not ended. */
    List<String> jobs() {
        return run("squeue", "-h", "-o", "%i").lines().toList();
    }

    void cancelJobs() {
        jobs().forEach(job -> run("scancel", "--quiet", job));
        TestCluster.await("the queue is empty", () -> jobs().isEmpty());
    }

    void stop() throws InterruptedException {
        for (Process daemon : daemons.reversed()) {
            daemon.destroy();
            if (!daemon.waitFor(Duration.ofSeconds(20))) {
                daemon.destroyForcibly().waitFor();
            }
        }
    }
}
