package dev.troupe.it.autoscaler;

import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.testkit.NodeProviderContract;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** The contract suite on a head of its own. */
abstract class PilotContract extends NodeProviderContract {
    static final String QUICK_JVMS = "export JDK_JAVA_OPTIONS='-XX:TieredStopAtLevel=1 -XX:+UseSerialGC'";

    private static BackgroundNode head;
    private static Troupe troupe;

    @BeforeAll
    static void startHead(@TempDir Path home) throws Exception {
        troupe = new Troupe(home);
        head = troupe.up("--cpus=0");
    }

    @AfterAll
    static void stopHead() throws Exception {
        troupe.down();
    }

    @Override
    protected String headAddress() {
        return head.address();
    }
}
