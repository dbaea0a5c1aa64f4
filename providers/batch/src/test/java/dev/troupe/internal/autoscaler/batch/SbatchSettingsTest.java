package dev.troupe.internal.autoscaler.batch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SbatchSettingsTest {
    private static final Resources LARGE = Resources.cpus(7.5).with("GPU", 2).with("memory", 1L << 30);

    @Test
    void aTypesSettingsGoOverTheProvidersAndItsResourcesAreAskedFor() {
        SbatchSettings settings = new SbatchSettings(
                Map.of(
                        "partition",
                        "short",
                        "account",
                        42L,
                        "setup",
                        "one",
                        "sbatch_options",
                        "--exclusive",
                        "interface",
                        "ib0"),
                "large",
                Map.of(
                        "partition",
                        "gpu",
                        "nodes",
                        2L,
                        "qos",
                        "high",
                        "constraint",
                        "a&b",
                        "setup",
                        List.of("two"),
                        "address",
                        "{host}-ib"));

        assertEquals(
                "--nodes=2 --ntasks-per-node=1 --cpus-per-task=8 --signal=URG@90 --mem=1024M"
                        + " --partition=gpu --account=42 --qos=high --constraint=a&b --exclusive --gres=gpu:2",
                String.join(" ", settings.sbatchOptions(LARGE)));
        assertEquals(List.of("one", "two"), settings.pilot.setup);
        assertEquals(List.of("address", "{host}-ib"), settings.pilot.addressRule);
    }

    @Test
    void theUsersOwnWayToAskForGpusAndMemoryReplacesOurs() {
        List<String> own = List.of("--gpus-per-node=a100:2", "--mem-per-cpu=1G");

        assertEquals(
                own,
                new SbatchSettings(Map.of("sbatch_options", own), "large", Map.of())
                        .sbatchOptions(LARGE).stream()
                                .filter(option -> option.matches("--(g|mem).*"))
                                .toList());
    }

    @Test
    void gpusAreAskedForBesideTheUsersOtherGenericResources() {
        assertEquals(
                "--gres=scratch:1,gpu:2",
                new SbatchSettings(Map.of("sbatch_options", "--gres=scratch:1"), "large", Map.of())
                        .sbatchOptions(LARGE)
                        .getLast());
    }

    @ParameterizedTest
    @CsvSource({"30, 30", "30:01, 31", "02:00:00, 120", "1-12, 2160", "1-0:30, 1470", "1-00:00:30, 1441", "1.5h, 90"})
    void timesAreReadAsSlurmReadsThem(String time, int minutes) {
        assertEquals(
                "--time=" + minutes,
                new SbatchSettings(Map.of("time", time), "large", Map.of())
                        .sbatchOptions(Resources.cpus(1))
                        .getLast());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            partiton       | short       | did you mean partition?
            partition      | ' '         | must be one line
            nodes          | 0           | must be a whole number from 1
            notice_seconds | soon        | must be a whole number from 0
            time           | noon        | write minutes
            time           | 1.5         | write minutes
            time           | 2:00        | is 2 min, but nodes start to drain up to 150 s before
            sbatch_options | -N 2        | list long options one by one
            sbatch_options | --qos high  | list long options one by one
            sbatch_options | --nodes=2   | use the key nodes
            sbatch_options | --job=mine  | lose track
            """)
    void aMistakeIsRefusedWithItsPlace(String key, String value, String advice) {
        String message = assertThrows(
                        IllegalArgumentException.class, () -> new SbatchSettings(Map.of(), "large", Map.of(key, value)))
                .getMessage();

        assertTrue(
                message.startsWith("available_node_types.large.node_config." + key) && message.contains(advice),
                message);
    }

    @Test
    void aNodesAddressFollowsItsRule() throws IOException {
        assertEquals(
                "127.0.0.1",
                AddressProbe.address(AddressProbe.TOWARDS, "127.0.0.1:7400", "n1")
                        .getHostAddress());
        assertEquals(
                "127.0.0.1",
                AddressProbe.address(AddressProbe.ADDRESS, "127.0.0.{host}", "1")
                        .getHostAddress());
        assertTrue(assertThrows(IOException.class, () -> AddressProbe.address(AddressProbe.INTERFACE, "absent9", "n1"))
                .getMessage()
                .startsWith("there is no interface absent9 here"));
    }
}
