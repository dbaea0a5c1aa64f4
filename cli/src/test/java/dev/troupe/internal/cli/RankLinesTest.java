package dev.troupe.internal.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RankLinesTest {
    @TempDir
    Path folder;

    private DryRun map(String lines, String options) throws IOException {
        Path file = Files.writeString(folder.resolve("hosts"), lines.replace(';', '\n'));
        return DryRun.of(Stream.concat(Stream.of("--hostfile", file.toString()), Stream.of(options.split(" ")))
                .filter(word -> !word.isEmpty())
                .toList());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "rank 1=a slot=0;rank 0=b slot=0 | '' | b a",
                "rank 0=a slot=0;RANK 2 = a slot=1:0-2,4;rank 1=b | '' | a b a",
                "rank 2=a;rank 1=a;rank 0=b | -n 2 | b a",
                "c slots=2;rank 1=a | '' | c a c",
                "rank 1=a;rank 0=b | --host a,b | b a"
            })
    void aRankGoesWhereItsLineSays(String lines, String options, String nodes) throws IOException {
        DryRun run = map(lines, options);

        assertEquals(List.of(nodes.split(" ")), run.ranks(), run.complaint());
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "rank 1=a;rank 2=b | '' | no line for rank 0",
                "rank 0=a;rank 1=b | -n 3 --oversubscribe | no line for rank 2",
                "rank 0=a;rank 0=b | '' | hosts:2: rank 0 is on an earlier line",
                "rank 0=a;rank 1=b;^b | '' | rank 1 on b",
                "rank 0=a;rank 1=b | --host a | which --host leaves out",
                "rank 0=a;rank 1=b | --nolocal --local-host b | which --nolocal leaves out",
                "rank 0=a;rank 1=a | --host a:1 -n 2 | not enough slots",
                "rank 0=a;rank 1=a | --host a:1 | not enough slots",
                "rank 0=a;rank 1=b | --map-by node | leave out --map-by",
                "rank 0=n[1-2] | '' | one host",
                "rank 0=a b | '' | 'b' has no place"
            })
    void linesThatCannotBeHonouredAreRefused(String lines, String options, String complaint) throws IOException {
        DryRun run = map(lines, options);

        assertEquals(1, run.code());
        assertTrue(run.complaint().contains(complaint), run.complaint());
    }
}
