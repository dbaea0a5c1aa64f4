package dev.troupe.internal.ranks;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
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
                "aa.example.org 3\nbb\t1",
                "aa.example.org SLOTS=3\nbb Count=1 PORT=22",
                "aa.example.org:3, bb:1,",
                "aa.example.org,bb 1\naa.example.org 2\nn[1-3]\n^ n[1-2],n3"
            })
    void everyWayToWriteTheSameHostsReadsTheSame(String text) {
        assertEquals(HOSTS, parse(text));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "node[01-02] | node01 node02",
                "node01,node02 | node01 node02",
                "n[8-10,012],m | n8 n9 n10 n012 m",
                "me@r[1-2]n[09-10].lan | r1n09.lan r1n10.lan r2n09.lan r2n10.lan",
                "10.0.0.[1, 3] | 10.0.0.1 10.0.0.3"
            })
    void eachHostOfAListOrARangeGetsTheLinesSettings(String hosts, String names) {
        List<Host> expected =
                Stream.of(names.split(" ")).map(name -> new Host(name, 2, null)).toList();

        assertEquals(expected, parse(hosts + " slots=2"));
        assertEquals(expected, parse(hosts + " 2"));
    }

    @Test
    void twoLoginsToOneHostAreRefusedOnlyWhereTheyAreUsed() {
        String text = "aa port=22\naa port=2222";

        assertEquals(List.of(new Host("aa", 2, null)), parse(text));
        assertTrue(assertThrows(LaunchRefusal.class, () -> Hostfile.entries("hosts", text))
                .getMessage()
                .startsWith("hosts:2: aa is given both 22 and 2222"));
    }

    @Test
    void aFileInUtf16Reads() throws IOException {
        Path file = Files.writeString(
                folder.resolve("hosts"), "\uFEFFaa.example.org:3\r\nbb:1\r\n", StandardCharsets.UTF_16LE);

        assertEquals(HOSTS, parse(Hostfile.textOf(file)));
        Files.writeString(file, "aa # caf\u00e9\n", StandardCharsets.ISO_8859_1);
        assertTrue(assertThrows(LaunchRefusal.class, () -> Hostfile.textOf(file))
                .getMessage()
                .endsWith("save it as UTF-8"));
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
                "bb cc | one host on each line",
                "bb 2 slots=2 | twice",
                "bb,2 | a host or a count",
                "bb:2222 | a port or a count",
                "n[3-1] | backwards",
                "n[a-c] | no range of numbers",
                "n[1-2 | not the name of a host",
                "n[1-999][1-999] | more than 100000 hosts",
                "aa slots=2 | earlier line",
                "bb:2 slots=2 | twice",
                "bb max_slots=2 slots=4 | max_slots of 2",
                "bb,,cc | not the name of a host",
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
