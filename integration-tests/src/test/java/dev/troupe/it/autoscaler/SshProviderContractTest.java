package dev.troupe.it.autoscaler;

import dev.troupe.internal.autoscaler.ssh.SshProvider;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.provider.NodeProvider;
import dev.troupe.testkit.NodeProviderContract;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** The two hosts share a home directory. */
@Tag("servers")
class SshProviderContractTest extends NodeProviderContract {
    @TempDir
    static Path home;

    private static Sshd sshd;
    private static BackgroundNode head;

    @BeforeAll
    static void start() throws Exception {
        sshd = new Sshd(home.resolve("sshd"));
        sshd.host("aa", home.resolve("shared"));
        sshd.host("bb", home.resolve("shared"));
        head = new Troupe(home).up("--cpus=0");
    }

    @AfterAll
    static void stop() throws Exception {
        try (var _ = sshd) {
            new Troupe(home).down();
        }
    }

    @Override
    protected NodeProvider.Factory factory() {
        return new SshProvider.Factory();
    }

    @Override
    protected String headAddress() {
        return head.address();
    }

    @Override
    protected Map<String, Object> settings() {
        return Map.of(
                "worker_ips", List.of("aa", "bb"), "ssh_config", sshd.config().toString());
    }
}
