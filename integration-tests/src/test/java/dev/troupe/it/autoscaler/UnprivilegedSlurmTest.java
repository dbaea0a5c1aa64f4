package dev.troupe.it.autoscaler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.troupe.internal.spawn.ToolRun;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Slurm and Troupe both as {@code nobody}. For any user but root, {@link SlurmTest} shows the same. */
@Tag("servers")
@EnabledIfSystemProperty(named = "user.name", matches = "root")
class UnprivilegedSlurmTest {
    private static final String JDK = System.getProperty("java.home");

    @TempDir
    Path folder;

    private static String output(List<String> command) throws IOException, InterruptedException {
        ToolRun.Result result = ToolRun.of(command).run();
        assertEquals(0, result.code(), result::toString);
        return result.out();
    }

    private String troupe(SlurmServers slurm, String script) throws IOException, InterruptedException {
        return output(slurm.asUser(List.of(
                "env",
                "-i",
                "--chdir=" + folder,
                "HOME=" + folder,
                "PATH=" + folder + "/bin:/usr/bin:/bin",
                "JAVA_HOME=" + JDK,
                "TROUPE_NO_AOT=1",
                "TROUPE_JAVA_OPTS=-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.home=" + folder,
                "sh",
                "-ec",
                script)));
    }

    @Test
    void aUserWithNoPrivilegesRunsRanksOnAJobOfTwoMachines() throws Exception {
        SlurmServers slurm = new SlurmServers(folder, "nobody");
        assumeTrue(
                ToolRun.of(slurm.asUser(List.of("test", "-x", JDK + "/bin/java")))
                                .run()
                                .code()
                        == 0,
                "only root can run this JDK");
        // The checkout may be closed to other users.
        output(List.of(
                "sh",
                "-ec",
                "cd \"$0\"; mkdir \"$1/libexec\"; cp -r bin \"$1\"; cp -r cli/target/troupe.jar cli/target/lib \"$1/libexec\"; chmod -R a+rX \"$1\"",
                System.getProperty("checkout"),
                folder.toString()));
        Files.writeString(folder.resolve("cluster.yaml"), """
                cluster_name: demo
                max_workers: 2
                provider: {type: slurm, slurm_conf: %s, log_directory: %s/logs}
                available_node_types:
                  small:
                    resources: {CPU: 1}
                    object_store_memory: 64m
                    node_config: {nodes: 2, interface: lo}
                """.formatted(slurm.configuration, folder));
        try {
            slurm.start();
            troupe(slurm, "troupe up --port=0 --host=127.0.0.1 cluster.yaml");
            try {
                assertEquals(
                        "nobody n1\nnobody n2\n",
                        troupe(slurm, "troupe exec -n 2 sh -c 'echo $(id -un) $SLURMD_NODENAME' > said; sort said"));
            } finally {
                troupe(slurm, "troupe down");
            }
            assertEquals(List.of(), slurm.jobs());
        } finally {
            slurm.stop();
        }
    }
}
