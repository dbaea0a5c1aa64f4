package dev.troupe.it.autoscaler;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.autoscaler.ssh.Ssh;
import dev.troupe.internal.autoscaler.ssh.SshSettings;
import java.net.Socket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("servers")
class BusySshdTest {
    /** With ten logins pending, sshd's default drops at least three in ten of the rest. */
    @Test
    void everyHostIsReachedThoughTheirSshdDropsLogins(@TempDir Path folder) throws Exception {
        List<String> hosts = IntStream.range(0, 32).mapToObj(i -> "host" + i).toList();
        List<Socket> pending = new ArrayList<>();
        try (Sshd sshd = new Sshd(folder.resolve("sshd"))) {
            for (String host : hosts) {
                sshd.host(host, folder.resolve("home"));
            }
            while (pending.size() < 10) {
                pending.add(sshd.pendingLogin());
            }

            var answers = new Ssh(SshSettings.of(Map.of(
                            "worker_ips", hosts, "ssh_config", sshd.config().toString())))
                    .greetAll();

            assertEquals(Map.of(), answers.failures());
            assertEquals(hosts.size(), answers.values().size());
        } finally {
            for (Socket login : pending) {
                login.close();
            }
        }
    }
}
