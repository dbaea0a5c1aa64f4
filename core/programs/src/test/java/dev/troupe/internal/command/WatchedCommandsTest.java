package dev.troupe.internal.command;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.watch.Trace;
import dev.troupe.internal.watch.Watch;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs real programs. In their scripts, {@code @} stands for the folder of their data. */
@EnabledOnOs(OS.LINUX)
@Timeout(120)
class WatchedCommandsTest {
    @TempDir
    Path folder;

    @TempDir
    Path scratch;

    private int code;
    private String printed;

    @BeforeEach
    void fill() throws IOException {
        folder = folder.toRealPath();
        write("set/part-2", "1");
        write("other/part-2", "other");
        write("runs/a/log", "");
        Files.setLastModifiedTime(folder.resolve("runs/a"), FileTime.fromMillis(0));
        write("bin/tool", "#!/bin/sh\necho 1");
        Files.createSymbolicLink(folder.resolve("current"), Path.of("set"));
    }

    private void write(String name, String text) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        assertTrue(Files.writeString(file, text.replace("@", folder.toString()))
                .toFile()
                .setExecutable(true));
    }

    private OwnedProcess start(String script, Watch watch) throws IOException {
        Map<String, String> path = Map.of("PATH", folder + "/first:" + folder + "/bin:" + System.getenv("PATH"));
        List<String> argv = List.of("sh", "-c", script.replace("@", folder.toString()));
        return OwnedProcess.start(OwnedProcess.withoutInput(argv, scratch, path), watch);
    }

    private UsedFiles run(String script) throws Exception {
        Watch watch = new Watch(List.of(scratch));
        try (OwnedProcess process = start(script, watch);
                var out = process.output();
                var err = process.errors()) {
            code = process.await();
            printed = new String(out.readAllBytes(), StandardCharsets.UTF_8)
                    + new String(err.readAllBytes(), StandardCharsets.UTF_8);
        }
        return UsedFiles.of(List.of(watch.trace()));
    }

    private Set<String> partsOf(String script) throws Exception {
        UsedFiles used = run(script);
        assertEquals(0, code, printed);
        assertNull(used.trouble());
        return used.parts();
    }

    private void assertOnlyThisCounts(String script, String file) throws Exception {
        Set<String> parts = partsOf(script);
        Map<String, String> before = UsedFiles.digestsOf(parts);
        write("unrelated/notes", "");
        write("other/part-2", "more");
        assertEquals(before, UsedFiles.digestsOf(parts));

        write(file, "22");

        assertNotEquals(before, UsedFiles.digestsOf(parts));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            a=@; b=se; cat $a/${b}t/part-$((1 + 1)) | set/part-2
            cd @/other && cat ../set/part-2 | set/part-2
            ln -s @/current here; cat here/part-2 | set/part-2
            cd @/set; cat /proc/self/cwd/part-2 | set/part-2
            (cat @/set/part-2 & wait) & wait | set/part-2
            test -e @/flag; true | flag
            cat @/missing; true | missing
            ls @/set | set/new
            ls -td @/runs/* | runs/a/new
            cat @/set/* | set/new
            find @/set -size +1c | set/part-2
            tool | bin/tool
            tool | first/tool
            echo 1 > @/made; cat @/made | made
            t=$(mktemp -d); echo 1 > $t/a; mv $t/a @/made; rm -r $t | made
            mkdir out; echo 1 > out/a; mv out @/made | made/a
            t=$(mktemp -d); mkdir $t/b; echo 1 > $t/b/a; mv $t @/made | made/b/a
            echo 1 > @/fast/a; true | fast/other
            mkdir @/fast/a; true | fast/other
            touch @/set/part-2 | set/part-2
            touch -c @/set/part-2 | set/part-2
            chmod +x @/bin/tool; tool | bin/tool
            ln -sfn other @/current; cat @/set/part-2 | set/part-2
            cat @/current/part-2 | set/part-2
            echo run >> @/other/part-2; cat @/set/part-2 | set/part-2
            """)
    void aFileCountsHoweverTheCommandComesToItAndOthersDoNot(String script, String file) throws Exception {
        assertOnlyThisCounts(script, file);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            cat @/set/part-2                         | false
            stat @/set/part-2; cat @/set/part-2      | true
            tar cf out.tar -C @/set part-2           | true
            gzip < @/set/part-2 > out.gz             | true
            """)
    void theTimeAndModeOfAFileThatIsReadCountForProgramsThatHeedThem(String script, boolean counts) throws Exception {
        Path file = folder.resolve("set/part-2");
        Set<String> parts = partsOf(script);
        Map<String, String> first = UsedFiles.digestsOf(parts);
        Files.setLastModifiedTime(file, FileTime.fromMillis(0));
        Map<String, String> touched = UsedFiles.digestsOf(parts);
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwx---rwx"));

        assertEquals(counts, !first.equals(touched));
        assertEquals(counts, !touched.equals(UsedFiles.digestsOf(parts)));
    }

    private boolean timeCounts(Set<String> parts, String name) throws IOException {
        Map<String, String> before = UsedFiles.digestsOf(parts);
        Files.setLastModifiedTime(folder.resolve(name), FileTime.fromMillis(86_400_000));
        return !before.equals(UsedFiles.digestsOf(parts));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            python3 -u @/main @/set/part-2 | helper.py | import helper, os, sys; print(open(sys.argv[1]).read(), os.path.getmtime(sys.argv[1]))
            python3 @/main < @/set/part-2  | helper.py | import helper, os; print(input(), os.fstat(0).st_mtime)
            perl @/main @/set/part-2       | Helper.pm | require '@/Helper.pm'; open F, $ARGV[0]; print <F>, (stat F)[9]
            sh @/main                      | helper.sh | . @/helper.sh; cat @/set/part-2; [ @/set/part-2 -nt @/other/part-2 ]; true
            """)
    @Tag("servers")
    void theTimesOfDataAndOfCodeCountForAScriptThatAsksForAny(String command, String module, String script)
            throws Exception {
        write("main", script);
        write(module, module.endsWith(".pm") ? "1;" : "a=1");
        Set<String> parts = partsOf(command);

        assertTrue(timeCounts(parts, "main"));
        assertTrue(timeCounts(parts, module));
        assertTrue(timeCounts(parts, "set/part-2"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            python3 @/main                     | helper.py | import helper, json, os; print(os.path.dirname(__file__))   | false
            perl @/main                        | Helper.pm | require '@/Helper.pm'; print 1                              | false
            sh @/main                          | helper.sh | . @/helper.sh; sort @/set/part-2                            | false
            cat @/main > own.sh; . ./own.sh    | helper.sh | . @/helper.sh                                               | false
            python3 @/main                     | helper.py | import helper, os; print(os.path.getmtime('@/helper.py'))   | true
            python3 @/main                     | helper.py | import helper, os; print(os.lstat('@/helper.py')[8])        | true
            python3 @/main                     | helper.py | import helper; print(helper.__file__)                       | true
            cd @; python3 -c "$(cat main)"     | helper.py | import helper, os; print(os.path.getmtime('helper.py'))     | true
            cd @; python3 < main               | helper.py | import helper, os; print(os.path.getmtime('helper.py'))     | true
            perl @/main                        | Helper.pm | require '@/Helper.pm'; print -M '@/Helper.pm'               | true
            sh @/main                          | helper.sh | . @/helper.sh; cp -p @/helper.sh copy                       | true
            cat @/main > own.sh; . ./own.sh    | helper.sh | . @/helper.sh; [ @/helper.sh -nt @/main ]; true             | true
            """)
    @Tag("servers")
    void theTimeOfAModuleCountsUnlessNothingCouldAskForIt(String command, String module, String script, boolean counts)
            throws Exception {
        write("main", script);
        write(module, module.endsWith(".pm") ? "1;" : "a=1");

        assertEquals(counts, timeCounts(partsOf(command), module));
    }

    @Test
    @Tag("servers")
    void aPlainProgramAndItsSourceMayBeWrittenAgain() throws Exception {
        write("main.c", "#include <stdio.h>\nint main() { puts(\"1\"); }");

        assertFalse(timeCounts(partsOf("cc -o @/bin/one @/main.c"), "main.c"));
        assertFalse(timeCounts(partsOf("one"), "bin/one"));
    }

    @Test
    @Tag("servers")
    void theTimeOfDataCountsForACompiledProgramEvenInItsOwnFolder() throws Exception {
        write("main.c", """
                #include <fcntl.h>
                #include <stdio.h>
                #include <sys/stat.h>
                int main(int c, char **v) { struct stat s; fstat(open(v[1], O_RDONLY), &s); printf("%ld", s.st_mtime); }
                """);
        partsOf("cc -o @/bin/age @/main.c; cp @/bin/age .");

        assertTrue(timeCounts(partsOf("age @/set/part-2"), "bin/age"));
        assertTrue(timeCounts(partsOf("./age @/set/part-2"), "set/part-2"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            print(os.path.getmtime('@/set'))                           | set       | true
            open('@/set/part-2'); print(os.stat('@/set').st_mtime)     | set       | true
            open(os.path.realpath('@/set/part-2'))                     | set       | false
            print(os.path.getmtime(__file__))                          | main.py   | true
            open('@/helper.py'); print(os.path.getmtime('@/helper.py')) | helper.py | true
            """)
    @Tag("servers")
    void theTimeOfAFolderOrOfCodeCountsIfAScriptAsksForIt(String script, String file, boolean counts) throws Exception {
        write("main.py", "import os\n" + script);
        write("helper.py", "");

        assertEquals(counts, timeCounts(partsOf("python3 @/main.py"), file));
    }

    @Test
    void aLinkOnTheWayCounts() throws Exception {
        Set<String> parts = partsOf("ln -s @/current here; cat here/part-2");
        Map<String, String> before = UsedFiles.digestsOf(parts);

        Files.delete(folder.resolve("current"));
        Files.createSymbolicLink(folder.resolve("current"), Path.of("other"));

        assertNotEquals(before, UsedFiles.digestsOf(parts));
    }

    @Test
    void aFileThatBecomesAFolderCountsForAWalk() throws Exception {
        Set<String> parts = partsOf("find @/set");
        Map<String, String> before = UsedFiles.digestsOf(parts);

        Files.delete(folder.resolve("set/part-2"));
        write("set/part-2/a", "");

        assertNotEquals(before, UsedFiles.digestsOf(parts));
    }

    @ParameterizedTest
    @CsvSource({"@/set, set/new", "@, new"})
    @Tag("servers")
    void pythonsOwnListingCountsHoweverOftenItHasLookedFirst(String listed, String file) throws Exception {
        write("list.py", """
                import pathlib, sys
                p = pathlib.Path(sys.argv[1]).resolve()
                assert p.exists() and p.is_dir()
                print(list(p.iterdir()))
                """);
        write("unrelated/notes", "");

        assertOnlyThisCounts("python3 @/list.py " + listed, file);
    }

    @ParameterizedTest
    @ValueSource(strings = {"cd @; python3 -u train.py", "cd @; python3 -m train", "PYTHONPATH=@ python3 -m train"})
    @Tag("servers")
    void pythonMaySaveItsResultsWhereItImportsFrom(String script) throws Exception {
        write("train.py", "import json\nopen('@/results.csv', 'w')");

        assertOnlyThisCounts(script, "json.py");
    }

    @Test
    void aScriptsInterpreterAndItsLibrariesCount() throws Exception {
        Files.copy(Path.of("/bin/sh").toRealPath(), folder.resolve("bin/shell"));
        write("bin/tool", "#!@/bin/shell\necho 1");

        assertTrue(partsOf("tool").stream().anyMatch(part -> part.matches("the file .*/libc\\.so.*")));
        assertOnlyThisCounts("tool", "bin/shell");
    }

    @Test
    void twoRunsWithTemporaryFilesHaveTheSameParts() throws Exception {
        String script = "t=$(mktemp); echo 1 > $t; cat $t; rm $t; realpath .";

        assertEquals(partsOf(script), partsOf(script));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "n=$(cat @/set/part-2); echo $((n + 1)) > @/set/part-2",
                "cat @/count; echo 1 > @/count",
                "echo 1 >> @/count; wc -l < @/count",
                "ls @/set; touch @/set/new",
                "ln @/set/part-2 @/same; echo 1 >> @/same",
                "cat @/current/part-2; ln -sfn other @/current",
                "readlink @/current; ln -sfn other @/current",
                "rm @/set/part-2 && echo taken",
                "mv @/set taken; mkdir @/set; ls taken",
                "truncate -s +1 @/set/part-2; cat @/set/part-2",
                "mv @/set/part-2 @/set/done"
            })
    void oneThatChangesWhatItHasReadHasNoKey(String script) throws Exception {
        assertTrue(run(script).trouble().endsWith(" changed while it ran"));
    }

    @Test
    void anEditUnderItShowsEvenIfItIsUndone() throws Exception {
        Watch watch = new Watch(List.of(scratch));
        try (OwnedProcess process = start("cat @/set/part-2; exec sleep 100", watch)) {
            assertEquals('1', process.output().read());
            write("set/part-2", "2");
            write("set/part-2", "1");
        }

        assertEquals(
                "the file " + folder + "/set/part-2 changed while it ran",
                UsedFiles.of(List.of(watch.trace())).trouble());
    }

    @Test
    void itsCodeAndItsSignalsAreAsTheyAreUnwatched() throws Exception {
        run(
                "trap 'echo got' USR1; kill -USR1 $$; sleep 100 & kill -STOP $!; kill -CONT $!; kill $!; wait $! 2>&-; echo $?; exit 7");
        assertEquals("7 got\n143\n", code + " " + printed);

        run("kill -TERM $$");
        assertEquals(143, code);
    }

    @Test
    void aNameThatIsNotTextLeavesNoKey() throws Exception {
        assertEquals(
                "it uses a file whose name is not text",
                run("cat @/$(printf '\\377')").trouble());
    }

    @Test
    @Tag("servers")
    void pythonsImportsCountAndResultsBesideItsScriptDoNot() throws Exception {
        write("train.py", "import json, importlib\nprint(importlib.import_module('hel' + 'per').RATE)");
        for (String file : List.of("helper.py", "helper.py", "json.py")) {
            write("helper.py", "RATE = 1");
            assertOnlyThisCounts("python3 @/train.py", file);
        }
        Files.delete(folder.resolve("json.py"));
        Set<String> parts = partsOf("python3 @/train.py");
        Map<String, String> before = UsedFiles.digestsOf(parts);
        write("results.csv", "");
        assertEquals(before, UsedFiles.digestsOf(parts));

        write("train.py", "import json, os\nif os.path.isdir('@'): print(os.listdir('@'))");
        assertOnlyThisCounts("python3 @/train.py", "more.csv");
    }

    @Test
    @Tag("servers")
    void aStaticProgramThatBuildsANameOnAThreadIsSeen() throws Exception {
        write("main.c", """
                #include <pthread.h>
                #include <stdio.h>
                void *work(void *a) { char n[999]; sprintf(n, "%s/%ct/part-%d", (char *) a, 's', 2); fopen(n, "r"); return 0; }
                int main(int c, char **v) { pthread_t t; pthread_create(&t, 0, work, v[1]); pthread_join(t, 0); }
                """);
        partsOf("cc -static -pthread -o @/bin/sum @/main.c");

        assertOnlyThisCounts("sum @", "st/part-2");
    }

    @Test
    @Tag("servers")
    void itsOwnServersAreToldFromOthers() throws Exception {
        write(
                "own.py",
                "import socket\ns = socket.create_server(('127.0.0.1', 0))\nsocket.create_connection(s.getsockname())");
        UsedFiles own = run("python3 @/own.py");
        assertEquals(1, own.served().size(), printed);
        assertEquals(own.served(), own.asked().keySet());

        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            int port = server.getLocalPort();
            UsedFiles other = run("bash -c ': </dev/tcp/127.0.0.1/" + port + "'");
            assertEquals(Map.of(Trace.port(port), "port " + port + " of 127.0.0.1"), other.asked());
            assertEquals(Set.of(), other.served());
        }
    }
}
