package dev.troupe.internal.autoscaler.plan;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.troupe.internal.autoscaler.config.SnapshotFile;
import dev.troupe.internal.document.Document;
import dev.troupe.internal.document.DocumentValue;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Replays decisions that Ray's schedulers made. The property {@code troupe.cases} names their directory. */
@Tag("servers")
@EnabledIfSystemProperty(named = "troupe.cases", matches = ".+")
class ConformanceTest {
    @TestFactory
    Stream<DynamicTest> everyCaseIsDecidedAsExpected() {
        Path folder = Path.of(System.getProperty("troupe.cases"));
        List<DocumentValue> cases = Document.readJson(folder.resolve("autoscaler.json"))
                .get("cases", "[]")
                .items();
        assertFalse(cases.isEmpty());
        return cases.stream()
                .map(each -> DynamicTest.dynamicTest(each.get("id", "").text(), () -> check(each)));
    }

    private static void check(DocumentValue example) {
        DocumentValue expected = example.get("expect", "{}");
        Map<String, Integer> launch = new HashMap<>();
        expected.get("launch", "{}").entries().forEach((type, count) -> launch.put(type, count.count()));

        Plan plan = Planner.plan(SnapshotFile.of(example));

        assertEquals(launch, plan.launchCounts());
        assertEquals(expected.get("unmet", "0").count(), plan.unmetCount());
        assertEquals(
                expected.get("terminate", "[]").items().stream()
                        .map(DocumentValue::text)
                        .toList(),
                plan.terminate().stream().map(Plan.Termination::node).toList());
    }
}
