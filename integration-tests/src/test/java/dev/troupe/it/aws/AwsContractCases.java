package dev.troupe.it.aws;

import dev.troupe.internal.aws.AwsProviderFactory;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.it.autoscaler.Troupe;
import dev.troupe.provider.NodeProvider;
import dev.troupe.testkit.NodeProviderContract;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;

/** The head is on this machine. */
class AwsContractCases extends NodeProviderContract {
    @TempDir
    static Path home;

    private static BackgroundNode head;

    @BeforeAll
    static void start() throws Exception {
        var _ = FakeAws.fresh(true);
        SmallInstallation.use(home.resolve("installation"));
        head = new Troupe(home).up("--cpus=0");
    }

    @AfterAll
    static void stop() throws Exception {
        new Troupe(home).down();
    }

    @Override
    protected NodeProvider.Factory factory() {
        return new AwsProviderFactory();
    }

    @Override
    protected String headAddress() {
        return head.address();
    }

    @Override
    protected Map<String, Object> settings() {
        return Map.of(
                "region",
                FakeAws.REGION,
                "ssh_user",
                System.getProperty("user.name"),
                "jdk_url",
                FakeAws.URL + "/mock/jdk.tar.gz");
    }

    @Override
    protected Map<String, Object> nodeConfig() {
        return Map.of("InstanceType", "m5.large");
    }
}
