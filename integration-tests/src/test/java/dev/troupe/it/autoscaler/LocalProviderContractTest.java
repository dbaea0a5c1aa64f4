package dev.troupe.it.autoscaler;

import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.troupe.internal.autoscaler.provider.LocalProvider;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.provider.NodeProvider;
import dev.troupe.testkit.NodeProviderContract;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class LocalProviderContractTest extends NodeProviderContract {
    @TempDir
    static Path home;

    private static BackgroundNode head;

    @BeforeAll
    static void startHead() throws Exception {
        head = new Troupe(home).up("--cpus=0");
    }

    @AfterAll
    static void stopHead() throws Exception {
        new Troupe(home).down();
        assertFalse(head.process().isAlive());
    }

    @Override
    protected NodeProvider.Factory factory() {
        return new LocalProvider.Factory();
    }

    @Override
    protected String headAddress() {
        return head.address();
    }
}
