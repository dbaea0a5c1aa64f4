package dev.troupe.it.autoscaler;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.spawn.FreePorts;
import dev.troupe.internal.spawn.ToolRun;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * A Grid Engine of a test's own: a qmaster, and an execd for each of the machines n1 and n2. Its daemons would listen on every
 * interface and go by the machine's name, so they get names from nss_wrapper, and a library that keeps each to a loopback address.
 */
final class GridEngineServers {
    private static final String PROGRAMS = "/usr/lib/gridengine";

    private static final String ON_LOOPBACK = """
        #define _GNU_SOURCE
        #include <arpa/inet.h>
        #include <dlfcn.h>
        #include <stdlib.h>

        typedef int (*call)(int, const void *, socklen_t);

        static int bind_own(int socket, in_port_t port) {
            struct sockaddr_in own = {AF_INET, port};
            inet_pton(AF_INET, getenv("OWN_ADDRESS"), &own.sin_addr);
            return ((call) dlsym(RTLD_NEXT, "bind"))(socket, &own, sizeof own);
        }

        int bind(int socket, const struct sockaddr *to, socklen_t length) {
            const struct sockaddr_in *in = (const void *) to;
            return to->sa_family == AF_INET && in->sin_addr.s_addr == INADDR_ANY
                ? bind_own(socket, in->sin_port) : ((call) dlsym(RTLD_NEXT, "bind"))(socket, to, length);
        }

        int connect(int socket, const struct sockaddr *to, socklen_t length) {
            if (to->sa_family == AF_INET) bind_own(socket, 0);
            return ((call) dlsym(RTLD_NEXT, "connect"))(socket, to, length);
        }
        """;

    /** Runs the program that it is named for, on the machine in {@code HOSTNAME} if that is n2. */
    private static String wrapperOf(Path folder, int port) {
        return """
        #!/bin/sh
        [ "$HOSTNAME" = n2 ] && host=2 || host=1
        export SGE_ROOT=%s SGE_CELL=default SGE_QMASTER_PORT=%d SGE_EXECD_PORT=%d SGE_ND=1 LD_LIBRARY_PATH=%4$s
        export NSS_WRAPPER_HOSTS=$SGE_ROOT/hosts NSS_WRAPPER_HOSTNAME=n$host OWN_ADDRESS=127.0.1.$host
        export LD_PRELOAD="$SGE_ROOT/loopback.so libnss_wrapper.so" NSS_WRAPPER_DISABLE_DEEPBIND=1
        exec %4$s/"${0##*/}" "$@"
        """.formatted(folder, port, port + 1, PROGRAMS);
    }

    private static final String CELL = """
        share=$(realpath /usr/lib/gridengine)/../../share/gridengine
        mkdir -p default/common qmaster/job_scripts execd bin utilbin
        ln -s /usr/lib/gridengine bin/lx-amd64
        ln -s /usr/lib/gridengine utilbin/lx-amd64
        ln -s "$share/util" util
        cc -shared -fPIC -o loopback.so loopback.c
        printf '127.0.1.1 n1\\n127.0.1.2 n2\\n' >hosts
        echo n1 >default/common/act_qmaster
        spool="$PWD/default/common;$PWD/qmaster"
        printf '%s\\n' 'admin_user none' 'default_domain none' 'ignore_fqdn true' 'spooling_method classic' 'spooling_lib libspoolc' \\
          "spooling_params $spool" "binary_path $PWD/bin" "qmaster_spool_dir $PWD/qmaster" 'security_mode none' \\
          'scheduler_threads 1' >default/common/bootstrap
        sed -E "s#^(execd_spool_dir).*#\\1 $PWD/execd#; s/^(min_[ug]id).*/\\1 0/; s#^(mailer).*#\\1 /bin/true#
                s/^(load_report_time).*/\\1 0:0:2/; s/^(login_shells).*/\\1 none/" "$share/default-configuration" >configuration
        spoolinit classic libspoolc "$spool" init
        spooldefaults.bin configuration "$PWD/configuration"
        spooldefaults.bin complexes "$share/util/resources/centry"
        spooldefaults.bin usersets "$share/util/resources/usersets"
        spooldefaults.bin managers "$(id -un)"
        """;

    private static final String QUEUES = """
        qconf -as n1,n2
        qconf -ah n2
        qconf -ssconf | sed -E 's/^(schedule_interval).*/\\1 0:0:1/; s/^(flush_submit_sec).*/\\1 1/' >scheduler
        qconf -Msconf scheduler
        sed -E 's/^(pe_name).*/\\1 apart/; s/^(allocation_rule).*/\\1 1/; s/^(control_slaves).*/\\1 TRUE/' util/resources/pe/smp >apart
        qconf -Ap apart
        for name in main closed; do
          qconf -sq | sed -E "s/^(qname).*/\\1 $name/; s/^(hostlist).*/\\1 n1 n2/; s/^(load_thresholds).*/\\1 NONE/
                              s/^(slots).*/\\1 2/; s/^(pe_list).*/\\1 apart/" >queue
          qconf -Aq queue
        done
        qmod -d closed
        """;

    /** Has the commands, which need no variables. */
    final Path commands;

    private final Path folder;
    private final List<Process> daemons = new ArrayList<>();

    GridEngineServers(Path folder) {
        this.folder = folder;
        commands = folder.resolve("commands");
    }

    void start() throws IOException {
        int port = FreePorts.findFree(InetAddress.ofLiteral("127.0.1.1"), Set.of());
        Path wrapper = Files.writeString(Files.createDirectory(commands).resolve("wrapper"), wrapperOf(folder, port));
        assertTrue(wrapper.toFile().setExecutable(true));
        for (String name : List.of(
                "spoolinit",
                "spooldefaults.bin",
                "sge_qmaster",
                "sge_execd",
                "qconf",
                "qmod",
                "qsub",
                "qstat",
                "qdel",
                "qrsh")) {
            Files.createSymbolicLink(commands.resolve(name), wrapper);
        }
        Files.writeString(folder.resolve("loopback.c"), ON_LOOPBACK);
        run(CELL);
        daemon("sge_qmaster", "n1");
        TestCluster.await(
                "the qmaster answers",
                () -> run("qconf -sh 2>/dev/null || true").contains("n1"));
        run(QUEUES);
        daemon("sge_execd", "n1");
        daemon("sge_execd", "n2");
        TestCluster.await("both machines report", () -> !run("qstat -f -q main").contains("-NA-"));
    }

    private void daemon(String program, String host) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(commands.resolve(program).toString())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve(program + "-" + host + ".log").toFile());
        builder.environment().put("HOSTNAME", host);
        daemons.add(builder.start());
    }

    /** Runs a script that must succeed, and returns its output. */
    String run(String script) {
        try {
            ToolRun.Result result = ToolRun.of(
                            List.of("bash", "-ec", "cd \"$0\"; PATH=$0/commands:$PATH\n" + script, folder.toString()))
                    .run();
            assertEquals(0, result.code(), result::toString);
            return result.out().strip();
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    List<String> jobs() {
        return run("qstat | awk 'NR > 2 { print $1 }'").lines().toList();
    }

    void cancelJobs() {
        jobs().forEach(job -> run("qdel " + job + " || true"));
        TestCluster.await("the queue is empty", () -> jobs().isEmpty());
    }

    void stop() throws InterruptedException {
        for (Process daemon : daemons) {
            daemon.destroyForcibly().waitFor();
        }
        // JUnit warns of each link that leads out of a temporary folder.
        run("rm -f util bin/* utilbin/*");
    }
}
