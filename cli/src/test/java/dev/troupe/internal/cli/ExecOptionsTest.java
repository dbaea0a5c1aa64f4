package dev.troupe.internal.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExecOptionsTest {
    @ParameterizedTest
    @CsvSource({
        "./input, true",
        "cat+input, true",
        "tool+--in=input, true",
        "sh+-c+wc <input, true",
        "input, false",
        "ls+/input+other, false"
    })
    void aLaunchThatNamesAFileHereNeedsThisFolder(String argv, boolean needed, @TempDir Path folder)
            throws IOException {
        Files.createFile(folder.resolve("input"));

        assertEquals(needed, ExecRun.namesAFileIn(folder.toString(), List.of(argv.split("\\+"))));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "-np 3 | aab",
                "./x : -n 2 ./y | aab",
                "-n 3 ./x : --host c ./y : -n 2 --host a:2 ./z | aabcaa",
                "--map-by NODE -n 3 | aba",
                "--map-by Ppr:3:Node:oversubscribe | aaabbb",
                "--map-by :NoLocal --local-host a | bb",
                "--pernode | ab",
                "--host n[1-2]:2 | aabbn1n1n2n2",
                "-npernode 1 | ab",
                "-N 2 --rank-by NODE | abab",
                "--oversubscribe -n 5 | aaabb"
            })
    void optionsMeanWhatTheyDoForPrunInAnyCase(String options, String ranks) throws IOException {
        DryRun run = DryRun.of(List.of(("--host a:2,b,b " + options).split(" ")));

        assertEquals(ranks, String.join("", run.ranks()), run.complaint());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "--runtime-options error-nonzero-status=false | --runtime-options is not supported",
                "--output tag-detailed | 'tag-detailed' is not supported",
                "--output tag,raw | 'raw' is not supported",
                "--map-by socket | 'socket' is not supported",
                "--map-by slot:PE=0 | ':PE=0' is not supported",
                "--bind-to socket | 'socket' is not supported",
                "--mca rmaps_base_mapping_policy node | use --map-by",
                "--rank-by fill | 'fill' is not supported",
                "./a : --oversubscribe ./b | other options go first",
                "./a : : ./b | one is missing",
                "./a : ./b : --host b ./c | or else to each",
                "--hostfile x --hostfile y | give it once",
                "--map-by node --map-by :oversubscribe | give it once",
                "--app file | Unknown option",
                "-n 0 | unlike 0",
                "-N 2 --pernode | give one number",
                "--stdin first | unlike 'first'",
                "--gpus-per-rank 1.5 | GPUs come whole"
            })
    void whatIsNotSupportedOrMakesNoSenseIsAUsageErrorThatNamesIt(String options, String complaint) throws IOException {
        DryRun run = DryRun.of(List.of(("--host a " + options).split(" ")));

        assertEquals(2, run.code());
        assertTrue(run.complaint().contains(complaint), run.complaint());
    }

    @Test
    void aPlacementInOpenMpisVariablesIsRefusedUnlessItIsOursToo() {
        MpiVariables.refusePlacement(Map.of(
                "OMPI_MCA_hwloc_base_binding_policy",
                "none",
                "PRTE_MCA_rmaps_default_mapping_policy",
                ":oversubscribe"));

        String message = assertThrows(
                        IllegalArgumentException.class,
                        () -> MpiVariables.refusePlacement(Map.of("OMPI_MCA_rmaps_base_mapping_policy", "node")))
                .getMessage();
        assertTrue(message.contains("OMPI_MCA_rmaps_base_mapping_policy") && message.contains("--map-by"), message);
    }
}
