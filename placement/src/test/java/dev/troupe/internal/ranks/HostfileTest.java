package dev.troupe.internal.ranks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostfileTest {
    private static final List<Host> HOSTS = List.of(new Host("aa.example.org", 3, null), new Host("bb", 1, null));

    @TempDir
    Path folder;

    private static List<Host> parse(String text) {
        return Hostfile.parse("hosts", text, "127.0.0.1:7410"::equals);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "aa.example.org slots=3\nbb slots=1\n",
                "\uFEFFaa.example.org slots=3\r\nbb slots=1\r\n",
                "aa.example.org:3\rbb:1",
                "aa.example.org\nbb count = 1\naa.example.org:2\n# the end",
                "/* two\nlines */ me@aa.example.org\u00a0cpu=3 port=22 // note\n\n\tbb slots=1\ncc\n^cc",
                "rank 0=aa.example.org slot=0\nrank 1=bb slot=0\naa.example.org\naa.example.org"
            })
    void everyWayToWriteTheSameHostsReadsTheSame(String text) {
        assertEquals(HOSTS, parse(text));
    }

    @Test
    void aFileInUtf16Reads() throws IOException {
        Path file = Files.writeString(
                folder.resolve("hosts"), "\uFEFFaa.example.org:3\r\nbb:1\r\n", StandardCharsets.UTF_16LE);

        assertEquals(HOSTS, parse(Hostfile.textOf(file)));
    }

    @Test
    void addressesAndTheNamesOfNodesStayWhole() {
        assertEquals(
                List.of(
                        new Host("127.0.0.1:7410", 3, null),
                        new Host("fe80::1", null, null),
                        new Host("[::1]", 2, null)),
                parse("127.0.0.1:7410\nfe80::1\n[::1]:2\n127.0.0.1:7410:2"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "bb slots=two | 'two'",
                "bb:x | 'x'",
                "bb slots=99999999999 | whole number",
                "bb gpus=1 | 'gpus' is not a known key",
                "bb 4 | one host on each line",
                "aa slots=2 | earlier line",
                "bb:2 slots=2 | twice",
                "bb max_slots=2 slots=4 | max_slots of 2",
                "bb,cc | not the name of a host",
                "+n1 | relative hosts",
                "/* bb | never closed"
            })
    void aMistakeIsRefusedWithItsLine(String line, String cause) {
        String message = assertThrows(LaunchRefusal.class, () -> parse("/*\n*/\r\naa\n" + line))
                .getMessage();

        assertTrue(message.startsWith("hosts:4: ") && message.contains(cause), message);
    }

    @Test
    void aFileThatIsMissingOrEmptyIsNamed() {
        assertTrue(assertThrows(LaunchRefusal.class, () -> Hostfile.textOf(folder.resolve("gone")))
                .getMessage()
                .contains("gone: there is no such file"));
        assertEquals(
                "the hostfile hosts names no host",
                assertThrows(LaunchRefusal.class, () -> parse("# none")).getMessage());
    }
}
