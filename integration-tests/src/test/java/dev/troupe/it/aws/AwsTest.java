package dev.troupe.it.aws;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.it.cluster.Namespace;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Runs the cases of the provider {@code aws} in a JVM that has only loopback and dummy credentials, so that it can reach no cloud. */
@Tag("servers")
class AwsTest {
    private static final List<Class<?>> CASES =
            List.of(Ec2LaunchCases.class, AwsContractCases.class, AwsClusterCases.class);

    @Test
    void everyCasePassesInANamespaceWithOnlyLoopback(@TempDir Path folder) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                "env",
                "-i",
                "PATH=" + System.getenv("PATH"),
                "LANG=C.UTF-8",
                "HOME=" + folder,
                "TROUPE_HOME=" + folder.resolve("home"),
                "TROUPE_NO_BUILD=1"));
        FakeAws.environment("tester").forEach((name, value) -> command.add(name + "=" + value));
        command.addAll(List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "--sun-misc-unsafe-memory-access=allow",
                "--enable-native-access=ALL-UNNAMED",
                "-Dcheckout=" + System.getProperty("checkout"),
                "-Djava.io.tmpdir=" + folder,
                "-Djunit.jupiter.execution.timeout.default=4m",
                "-cp",
                System.getProperty("java.class.path"),
                AwsTest.class.getName(),
                System.getProperty("aws.cases", "")));
        Path log = folder.resolve("cases.log");
        try (Namespace namespace = new Namespace()) {
            int status = namespace.start(command, log).waitFor();
            assertEquals(0, status, new String(Files.readAllBytes(log), UTF_8));
        }
    }

    /** Runs the classes whose names have the given text. */
    public static void main(String[] arguments) throws Exception {
        SummaryGeneratingListener listener = new SummaryGeneratingListener();
        try (FakeAws _ = FakeAws.start()) {
            LauncherFactory.create()
                    .execute(
                            LauncherDiscoveryRequestBuilder.request()
                                    .selectors(CASES.stream()
                                            .filter(type -> type.getSimpleName().contains(arguments[0]))
                                            .map(DiscoverySelectors::selectClass)
                                            .toList())
                                    .build(),
                            listener);
        }
        TestExecutionSummary summary = listener.getSummary();
        summary.printFailuresTo(new PrintWriter(System.out, true, UTF_8), 25);
        System.exit(summary.getTestsSucceededCount() > 0 && summary.getTotalFailureCount() == 0 ? 0 : 1);
    }
}
