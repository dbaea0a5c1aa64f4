package dev.troupe.internal.ledger;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.Strategy;
import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.WaitReason;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Puts each case of {@code placement.json} to a ledger. The property {@code troupe.cases} names the file's directory. */
@Tag("servers")
@EnabledIfSystemProperty(named = "troupe.cases", matches = ".+")
class ConformanceTest {
    private static final LedgerId LEDGER = new LedgerId(2, new NodeId(1));
    private static final GroupAddress GROUP = new GroupAddress(new RefId(1, 0, 1), null);
    private static final JobId BYSTANDER = new JobId(9);

    private final Deque<Frame> network = new ArrayDeque<>();
    private final LedgerCore core = new LedgerCore(LEDGER, () -> ScalingOutlook.OPEN, network::add);
    private final Map<Address, Endpoint> nodes = new LinkedHashMap<>();
    private final Map<String, Amounts> available = new TreeMap<>();
    private final Map<Endpoint, LeaseId> busy = new LinkedHashMap<>();
    private final List<ToNode.Reserve> offers = new ArrayList<>();

    static Stream<Named<JsonNode>> cases() throws IOException {
        Path file = Path.of(System.getProperty("troupe.cases"), "placement.json");
        return new ObjectMapper()
                .readTree(file.toFile())
                .required("cases")
                .valueStream()
                .map(each -> Named.of(each.required("id").asText(), each));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("cases")
    void theLedgerGivesTheExpectedVerdict(JsonNode example) {
        JsonNode expected = example.required("expect");
        String outcome = expected.required("outcome").asText();
        if (outcome.equals("invalid")) {
            assertThrows(IllegalArgumentException.class, () -> specOf(example));
            return;
        }
        GroupSpec spec = specOf(example);
        Map<Integer, String> surviving = new TreeMap<>();
        example.required("already_placed")
                .properties()
                .forEach(each -> surviving.put(
                        Integer.valueOf(each.getKey()), each.getValue().asText()));
        example.required("nodes").forEach(node -> join(node, spec, surviving));
        exchange();

        core.receive(new Frame(GROUP.record(), LEDGER, null, 0, 0, List.of(new ToLedger.WantGroup(spec))), 1);
        exchange();

        assertEquals(outcome, verdict());
        List<String> layout = row().nodes();
        surviving.forEach((index, node) -> assertEquals(node, layout.get(index)));
        if (outcome.equals("placed")) {
            assertLayout(expected, spec, surviving.keySet());
            return;
        }
        assertEquals(List.of(), offers);
        busy.forEach((node, lease) -> node.tellLedger(new ToLedger.LeaseEnded(lease)));
        exchange();
        assertEquals(outcome.equals("wait") ? "placed" : "never", verdict());
    }

    private void assertLayout(JsonNode expected, GroupSpec spec, Set<Integer> surviving) {
        List<String> layout = row().nodes();
        assertEquals(
                expected.required("distinct_nodes").asInt(), Set.copyOf(layout).size());
        if (expected.hasNonNull("assignment")) {
            assertEquals(
                    expected.get("assignment")
                            .valueStream()
                            .map(JsonNode::asText)
                            .toList(),
                    layout);
        }
        available.forEach((node, scope) -> IntStream.range(0, layout.size())
                .filter(index -> layout.get(index).equals(node) && !surviving.contains(index))
                .mapToObj(spec.bundles()::get)
                .reduce(Amounts.NONE, Amounts::plus)
                .units()
                .forEach((resource, units) -> assertTrue(units <= scope.get(resource), node + " lacks " + resource)));
    }

    private static GroupSpec specOf(JsonNode example) {
        List<Amounts> bundles = example.required("bundles")
                .valueStream()
                .map(ConformanceTest::amountsOf)
                .toList();
        return new GroupSpec(
                GROUP, bundles, Strategy.valueOf(example.required("strategy").asText()), 0, null);
    }

    private static Amounts amountsOf(JsonNode resources) {
        return new Amounts(resources.properties().stream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, each -> Math.round(each.getValue().asDouble() * Amounts.ONE))));
    }

    /** The node reports its surviving bundles, and one actor that has whatever else is not available. */
    private void join(JsonNode node, GroupSpec group, Map<Integer, String> surviving) {
        NodeId id = new NodeId(nodes.size() + 1);
        String name = node.required("id").asText();
        Amounts total = amountsOf(node.required("total"));
        Amounts free = amountsOf(node.required("available"));
        FreeResources resources = new FreeResources(total);
        List<ToLedger.HeldBundle> bundles = new ArrayList<>();
        surviving.forEach((index, place) -> {
            if (place.equals(name)) {
                Amounts size = group.bundles().get(index);
                bundles.add(new ToLedger.HeldBundle(
                        new BundleId(GROUP, index), size, resources.devicesFor(size), true, false));
                resources.take(size, bundles.getLast().gpus());
            }
        });
        FreeResources rest = resources.copy();
        rest.take(free, List.of());
        Shape shape = new Shape(rest.available(), true, JvmProfile.SHARED);
        ToLedger.HeldLease lease = new ToLedger.HeldLease(
                new LeaseId(1, id.value()), BYSTANDER, shape, null, resources.devicesFor(shape.resources()), false);

        Endpoint endpoint = new Endpoint(id, network::add);
        endpoint.follow(LEDGER);
        core.memberUp(id, 1);
        endpoint.tellLedger(new ToLedger.Report(
                new NodeSpec(id, name, "", 0, false, total, Map.of(), List.of(), null), bundles, List.of(lease), true));
        nodes.put(id, endpoint);
        available.put(name, free);
        busy.put(endpoint, lease.id());
    }

    private void exchange() {
        do {
            for (Frame frame = network.poll(); frame != null; frame = network.poll()) {
                deliver(frame);
            }
            nodes.values().forEach(node -> node.flush(1));
            core.flush(1);
        } while (!network.isEmpty());
    }

    private void deliver(Frame frame) {
        Endpoint node = nodes.get(frame.to());
        if (frame.to().equals(LEDGER)) {
            core.receive(frame, 1);
        } else if (node != null) {
            for (Message message : node.receive(frame, 1)) {
                if (message instanceof ToNode.Reserve offer) {
                    offers.add(offer);
                    node.tellLedger(new ToLedger.BundleHeld(offer.bundle()));
                }
            }
        }
    }

    private QueryResult.GroupRow row() {
        return core.groups().groups().getFirst();
    }

    private String verdict() {
        if (row().state().equals("ready")) {
            return "placed";
        }
        return switch (core.status().pending().getFirst().reason()) {
            case WaitReason.Shortfall _ -> "wait";
            case WaitReason.Impossible _ -> "never";
            case WaitReason other -> other.predicate();
        };
    }
}
