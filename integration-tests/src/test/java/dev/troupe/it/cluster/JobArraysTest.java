package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class JobArraysTest {
    private static CommandHeads head;

    @BeforeAll
    static void start(@TempDir Path state) throws IOException {
        head = new CommandHeads(state, 1, Map.of(), "--cpus=0");
        head.addNode("a");
    }

    @AfterAll
    static void stop() throws Exception {
        head.close();
    }

    @TempDir
    Path folder;

    private Shell shell() {
        return new Shell(folder, head.home(), head.addresses());
    }

    /** Returns each item's text, status and attempts. */
    private List<String> summaryIn(String results) {
        return shell().read(results + "/summary.csv")
                .lines()
                .skip(1)
                .map(line -> line.replaceFirst("\\d+,(.*?),(\\w+),\\d*,(\\d*),.*", "$1 $2 $3"))
                .toList();
    }

    @Test
    void aSecondRunDoesOnlyWhatHasFailedIsNewOrHasChanged() throws Exception {
        Shell shell = shell();
        shell.output("mkdir in; echo 1 > in/b; echo bad > 'in/c $(d)'; echo 3 > in/e; echo 4 > in/f; echo x > rules");
        Files.writeString(folder.resolve("work.sh"), """
                #!/bin/sh
                echo "$TROUPE_ITEM" >> '%s'
                grep -q bad "$1" && { echo refused >&2; exit 3; }
                cat rules "$1" > made
                """.formatted(folder.resolve("ran")));
        String map =
                "rm -f ran; troupe map --files 'in/*' --input rules --output made --retries 1 --results out ./work.sh {}";
        assertEquals(1, shell.run(map).code());
        assertEquals(
                List.of("in/b succeeded 1", "in/c $(d) failed 2", "in/e succeeded 1", "in/f succeeded 1"),
                summaryIn("out"));
        assertEquals("x\n1\nrefused\n", shell.read("out/1/made") + shell.read("out/2/stderr"));

        shell.output("echo 0 > in/a; echo 2 > 'in/c $(d)'; rm out/4/made; " + map);
        assertEquals(
                List.of("in/a", "in/c $(d)", "in/f"),
                shell.read("ran").lines().sorted().toList());
        assertEquals("x\n0\nx\n1\nx\n2\nx\n3\nx\n4\n", shell.output("cat out/[1-5]/made"));

        shell.output("echo y > rules; " + map);
        assertEquals(5, shell.read("ran").lines().count());
    }

    @Test
    void aChangeOnTheNodeRunsAllAgainButALogOrAMendedFailureDoesNot() throws Exception {
        Shell shell = shell();
        Files.writeString(folder.resolve("work.sh"), """
    #!/bin/sh
    echo $1 | tee -a %1$s/log >/dev/null
    [ $1 = 1 -o -e %1$s/mended ] && cat %1$s/table
    """.formatted(folder));
        String map = "troupe map --range 1-2 ./work.sh {}";

        assertEquals(1, shell.run("touch log; echo old > table; " + map).code());
        shell.output("touch mended; " + map);
        assertEquals(List.of("1", "2", "2"), shell.read("log").lines().sorted().toList());

        assertTrue(shell.run("echo new > table; " + map).err().contains("/table has changed"));
        assertEquals("new\nnew\n", shell.output("cat results/?/stdout"));
    }

    @Test
    void aFileThatIsFoundByListingOrUnderAComputedNameCountsAndSoDoesAnEditUnderTheItems() throws Exception {
        Shell shell = shell();
        Files.writeString(folder.resolve("work.sh"), """
            #!/bin/sh
            v=1
            cat %1$s/parts/*.txt %1$s/table-$v
            if [ $1 = 2 -a $(cat %1$s/table-$v) = edit ]; then echo edited | tee %1$s/table-$v >/dev/null; fi
            """.formatted(folder));
        String map = "troupe map --range 1-2 ./work.sh {}";
        shell.output("mkdir parts; echo a > parts/a.txt; echo old > table-1; " + map);

        shell.output("echo b > parts/b.txt; " + map);
        assertEquals("a\nb\nold\n", shell.read("results/1/stdout"));

        assertTrue(shell.run("echo edit > table-1; " + map).err().contains("/table-1 has changed while items ran"));
        shell.output(map);
        assertEquals("a\nb\nedited\n".repeat(2), shell.output("cat results/?/stdout"));
    }

    @Test
    void aFileThatEveryItemReadsCountsForAllThoughItIsAnItemLiesBesideTheResultsOrComesWithANewItem() throws Exception {
        Shell shell = shell();
        Files.writeString(folder.resolve("work.sh"), """
            #!/bin/sh
            echo $(cat "$1" %1$s/in/control %1$s/extra 2>/dev/null)
            """.formatted(folder));
        String map = "troupe map --files 'in/*' --results . ./work.sh {} >/dev/null; cat [1-9]/stdout";
        shell.output("mkdir in; echo 1 > in/control; echo 5 > in/s; " + map);

        assertEquals("2 2\n5 2\n", shell.output("echo 2 > in/control; " + map));
        assertEquals("2 2 x\n5 2 x\n6 2 x\n", shell.output("echo x > extra; echo 6 > in/t; " + map));
    }

    @Test
    void anItemOnASharedDiskRunsAgainForAnothersChangeAndNotForItsOwn() throws Exception {
        Shell shell = shell();
        Files.writeString(folder.resolve("work.sh"), """
            #!/bin/sh
            sed -i 's/$/+/' $1/own
            [ -e $1/made ] || echo made > $1/made
            echo $(cat $1/*)
            if [ -e $1/slow ]; then
                touch $1/../started
                until [ -e $1/../go ]; do sleep 0.05; done
            fi
            """);
        String map = "troupe map --lines items ./work.sh {} >/dev/null";
        shell.output(
                "for s in 1 2 3 4; do mkdir s$s; echo $s > s$s/own; echo $PWD/s$s; done > items; echo old > s4/slow;"
                        + "(until [ -e started ]; do sleep 0.05; done; echo edited > s4/slow; touch go) & " + map);

        assertEquals(
                "made 1+\nmade new 2++\nmine 3++\nmade 4++ edited\n",
                shell.output("echo new > s2/new; echo mine > s3/made; " + map + "; cat results/?/stdout"));
    }

    @Test
    void anEditByAnUnknownHandFailsItsItemUntilTheUserSaysWhose() throws Exception {
        Shell shell = shell();
        String map = "troupe map --lines items --ranks 1 sed -i 's/$/+/' {}";

        assertTrue(shell.run("echo 1 > a; echo $PWD/a > items; " + map).err().contains("/a changed while it ran"));
        assertEquals(1, shell.run(map).code());
        assertEquals("1+\n", shell.output("rm results/1/.unsure; " + map + " >/dev/null; cat a"));
    }

    @Test
    void aFileThatIsEditedBeforeItShipsDoesNotStandForItsFormerContent() throws Exception {
        Shell shell = shell();
        // The items wait, so that the last, which is beyond the window, has not been shipped when it is edited.
        Files.writeString(folder.resolve("work.sh"), """
            #!/bin/sh
            touch %1$s/started
            until [ -e %1$s/go ]; do sleep 0.05; done
            cat $1
            """.formatted(folder));
        String map = "troupe map --files 'in/*' ./work.sh {}";
        shell.output("mkdir in; for i in $(seq 34 99); do echo first > in/$i; done;"
                + "(until [ -e started ]; do sleep 0.05; done; echo edited > in/99; touch go) & " + map);
        assertEquals("edited\n", shell.read("results/66/stdout"));

        assertTrue(shell.run("echo first > in/99; " + map).err().contains("(65 in earlier runs)"));
        assertEquals("first\n", shell.read("results/66/stdout"));
    }

    @Test
    void quickItemsThatShareATaskKeepTheirOwnFoldersOutputsAndCodes() throws Exception {
        Shell shell = shell();
        String script = "ls; echo {} > made; echo a >/dev/stderr; echo {} >/dev/stderr; [ {} != 150 ] || kill -9 $$";

        assertEquals(
                1,
                shell.run("troupe map --range 1-300 --output made sh -c '" + script + "'")
                        .code());

        for (int item = 1; item <= 300; item++) {
            assertEquals(
                    "a\n" + item + "\n" + (item == 150 ? "" : item + "\n"),
                    Stream.of("stdout", "stderr", "made")
                            .map(("results/" + item + "/")::concat)
                            .map(shell::read)
                            .collect(Collectors.joining()));
        }
        assertTrue(shell.read("results/summary.csv").contains("\n150,150,failed,137,1,"));
    }

    @Test
    void anItemFindsNothingThatAnEarlierOneHasLeft() throws Exception {
        String found = shell().output(
                        "troupe map --range 1-300 sh -c 'ls -A; case {} in *3) touch .left ;; *7) rmdir \"$PWD\" ;; esac'; cat results/*/stdout results/*/stderr");

        assertEquals("", found);
    }

    @Test
    void itemsAreNeverSyntaxAndARunThatIsCutOffKeepsItsOutput() throws Exception {
        Shell shell = shell();
        Files.writeString(folder.resolve("items"), "=1+1\n; echo no\n");
        assertTrue(shell.run("troupe map --lines items sh -c 'echo {}'")
                .err()
                .contains("item 2, '; echo no', would be read as part of the shell's script"));
        assertEquals(
                1,
                shell.run("troupe map --lines items --timeout 1s sh -c 'echo \"$0\"; exec tail -f /dev/null' {}")
                        .code());
        assertEquals(List.of("'=1+1 failed 1", "; echo no failed 1"), summaryIn("results"));
        assertEquals("; echo no\n", shell.read("results/2/stdout"));
    }

    @Test
    void aDetachedArrayOutlivesItsDriver() throws Exception {
        Shell shell = shell();
        String id = shell.output(
                        "troupe map --detach --range 1-6 --cpus 2 sh -c 'echo {} >> \"$0/ran\"; while [ {} = 4 -a ! -e \"$0/go\" ]; do sleep 0.1; done; echo {}' \"$PWD\"")
                .strip();
        TestCluster.await("the fourth item runs", () -> shell.read("ran").contains("4"));
        JsonNode job = new ObjectMapper()
                .readTree(shell.output("troupe list jobs --json"))
                .get("jobs")
                .valueStream()
                .filter(each -> each.get("id").asText().equals(id))
                .findAny()
                .orElseThrow();
        ProcessHandle.of(job.at("/driver/pid").asLong()).orElseThrow().destroyForcibly();
        shell.output("touch go; troupe wait --output fetched " + id);
        assertEquals("1\n2\n3\n4\n5\n6\n", shell.output("cat fetched/results/*/stdout"));
        assertEquals(1, shell.read("ran").lines().filter("1"::equals).count());
    }

    @Test
    void aSubmittedScriptCallsTroupeAndGivesItsCode() throws Exception {
        Shell shell = shell();
        Files.writeString(folder.resolve("job.sh"), """
                #!/bin/sh
                troupe map --range 1-2 --ranks 2 sh -c 'echo $TROUPE_ITEM' && troupe exec -ppn 1 -genv A "$1" printenv A > said
                exit 7
                """);
        assertEquals(
                7,
                shell.run("troupe wait --output fetched $(troupe submit job.sh help)")
                        .code());
        assertEquals(
                "2\n2\nhelp",
                shell.read("fetched/results/2/stdout")
                        + shell.read("fetched/said").strip());
        Files.writeString(folder.resolve("job.sh"), "#!/bin/sh\r\ntrue\r\n");
        assertTrue(shell.run("troupe submit job.sh").err().contains("Windows line ends"));
    }
}
