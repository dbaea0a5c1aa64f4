package dev.troupe.internal.command;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ProgramFilesTest {
    @TempDir
    Path folder;

    private final Map<String, String> env = new HashMap<>();

    private Path write(String name, String text) throws IOException {
        Path file = folder.resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, text);
    }

    @BeforeEach
    void install() throws IOException {
        env.putAll(Map.of("PATH", folder + "/first:" + folder + "/bin", "HOME", folder.toString()));
        assertTrue(write("bin/tool", "#!/bin/sh\necho 1").toFile().setExecutable(true));
        write(
                "app/run.sh",
                ". \"$(dirname \"$0\")/lib.sh\"; tool >> ~/log.sh; cat ~/data.txt >\"$(dirname \"$0\")/unrelated.py\"");
        write("app/lib.sh", "");
        write("app/main.py", "import helper\nfrom pack.inner import f");
        for (String name :
                List.of("app/helper.py", "app/pack/__init__.py", "app/pack/inner.py", "my app/a b", "data.txt")) {
            write(name, "");
        }
        write("work/input.sh", "tool");
    }

    private Map<String, String> partsOf(String line) {
        return ProgramFiles.namedBy(
                List.of(line.replace("@", folder.toString()).split(",", -1)), folder.resolve("work"), env);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            @/bin/tool | bin/tool
            tool,x | bin/tool
            sh,-c,true; tool>out | bin/tool
            sh,./input.sh | bin/tool
            sh,@/app/run.sh | app/run.sh
            sh,@/app/run.sh | app/lib.sh
            sh,@/app/run.sh | bin/tool
            sh,-c,sh $HOME/app/run.sh | app/run.sh
            sh,-c,sh ~/app/run.sh | app/run.sh
            sh,@/my app/a b | my app/a b
            sh,-c,sh '@/my app/a b' | my app/a b
            python,@/app/main.py | app/helper.py
            python,@/app/main.py | app/pack/inner.py
            sh,@/app/run.sh | data.txt
            grep,-r,x,@/my app | my app/a b
            sh,-c,cat @/app/pack/*.py | app/pack/inner.py
            sort,--files0-from=@/data.txt | data.txt
            sh,-c,sort <@/data.txt >> @/log.sh | data.txt
            sh,-c,cd @/app/pack && cat *.py | app/pack/inner.py
            sh,-c,cd @/app/pack && ls -l | app/pack/inner.py
            grep,-f@/data.txt | data.txt
            sh,-c,cat ${REF:-@/data.txt} | data.txt
            python,-c,1 > float(open('@/data.txt').read()) | data.txt
            blast,-db,@/data | data.txt
            """)
    void anEditToAFileThatACommandDrawsOnCountsAndOthersDoNot(String line, String file) throws IOException {
        Map<String, String> before = partsOf(line);

        write("app/unrelated.py", "");
        write("log.sh", "more");
        assertEquals(before, partsOf(line));

        write(file, Files.readString(folder.resolve(file)) + "\n");
        assertNotEquals(before, partsOf(line));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            train.py | from models import net | models/net.py
            src/train.py | sys.path.append(join(dirname(__file__), "..", "lib")); import util | lib/util.py
            train.py | open(Path(__file__).parent / "data" / "rates.csv") | data/rates.csv
            train.js | require('./util') | util.js
            train.js | require('./util') | util/index.js
            train.rb | require_relative 'util' | util.rb
            train.pl | use My::Util; | My/Util.pm
            Train.java | void main() { Util.run(); } | Util.java
            run.sh | cd "$(dirname "$0")"; cat data/*.csv | data/a.csv
            run.sh | H=$(dirname $0); for f in "$H"/data/*; do cat $f; done | data/a.csv
            train.py | (Path(__file__).parent / 'data').glob('*.csv') | data/a.csv
            train.py | os.listdir(join(dirname(__file__), 'data')) | data/deep/a.csv
            src/train.py | Path(__file__).parent.parent / 'data' / 'a.csv' | data/a.csv
            a/b/train.py | sys.path.insert(0, Path(__file__).parents[2]); import common | common.py
            src/train.py | sys.path.append(os.path.dirname(os.path.dirname(__file__))); import common | common.py
            train.py | import_module('models.' + name) | models/big.py
            train.js | require('./conf.json') | conf.json
            """)
    void aModuleCountsHoweverItsLanguageNamesIt(String script, String text, String module) throws IOException {
        write("project/" + script, text);
        write("project/" + module, "1");
        Map<String, String> before = partsOf("run,@/project/" + script);

        write("project/" + module, "22");

        assertNotEquals(before, partsOf("run,@/project/" + script));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            venv/bin/python | venv/lib/python3.13/site-packages/x/deep/core.py
            venv/bin/python | .local/lib/python3.13/site-packages/x-2.dist-info/RECORD
            venv/bin/python | editable/x/core.py
            conda/bin/samtools | conda/conda-meta/htslib-2.json
            conda/bin/conda | conda/envs/a/lib/python3.13/site-packages/x.py
            .pyenv/shims/python | .pyenv/versions/3.13/lib/python3.13/site-packages/x.py
            bin/Rscript | R/x86_64-pc-linux-gnu-library/4.4/x/DESCRIPTION
            bin/perl | perl5/lib/perl5/X.pm
            site/src/main.js | site/node_modules/x/package.json
            """)
    void aPackageThatIsInstalledOrUpdatedCountsAndWhatARunLeavesBehindDoesNot(String program, String file)
            throws IOException {
        assertTrue(write(program, "").toFile().setExecutable(true));
        write("editable/setup.py", "");
        write("venv/lib/python3.13/site-packages/x.pth", folder + "/editable\n");
        Map<String, String> without = partsOf("@/" + program);
        write(file, "1");
        Map<String, String> with = partsOf("@/" + program);
        assertNotEquals(without, with);

        write(Path.of(file).resolveSibling("__pycache__/x.pyc").toString(), "");
        write("editable/results.csv", "");
        assertEquals(with, partsOf("@/" + program));

        write(file, "22");
        assertNotEquals(with, partsOf("@/" + program));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "cat @/parts/p-$i.txt",
                "cat ~/parts/*.txt",
                "cd @/parts && sh ./p-1.txt",
                "D=@/parts; cat $D/p-$i.txt",
                "open(f'@/parts/p-{i}.txt')",
                "open('@/parts/p-' + i)",
                "open(join('@/parts', name))"
            })
    void aFolderInWhichAScriptMakesUpNamesCounts(String text) throws IOException {
        write("app/step", text.replace("@", folder.toString()));
        write("parts/p-1.txt", "1");
        Map<String, String> before = partsOf("sh,@/app/step");
        write("app/unrelated", "");
        assertEquals(before, partsOf("sh,@/app/step"));

        write("parts/p-1.txt", "22");

        assertNotEquals(before, partsOf("sh,@/app/step"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '^', textBlock = """
            conf/c.json | {"train": "@/set/a.csv"} | set/a.csv
            conf/c.yaml | train: ../set/a.csv | set/a.csv
            conf/c.toml | images = "@/set" | set/deep/a.png
            conf/c.xml | <train>@/set/a.csv</train> | set/a.csv
            work/list.txt | @/my app/a b | my app/a b
            set/ref.fa | ACGT | set/ref.fa.fai
            """)
    void aFileThatIsFoundByWayOfAnotherCounts(String named, String text, String file) throws IOException {
        write(named, text.replace("@", folder.toString()));
        write(file, "1");
        Map<String, String> before = partsOf("tool,@/" + named);
        write("conf/notes.txt", "");
        assertEquals(before, partsOf("tool,@/" + named));

        write(file, "22");

        assertNotEquals(before, partsOf("tool,@/" + named));
    }

    @Test
    void whatLiesBesideAListedFolderOrInOneForOutputDoesNotCount() throws IOException {
        write("app/list.py", "os.listdir(join(dirname(__file__), 'pack'))");
        write("c.json", "{\"$schema\": \"https://localhost/a\", \"out_dir\": \"" + folder + "/made\"}");
        write("made/a", "1");
        Map<String, String> before = partsOf("tool,@/app/list.py,@/c.json");
        assertTrue(before.containsKey("the file " + folder + "/app/pack/inner.py"), before::toString);

        write("app/README.md", "");
        write("made/a", "22");

        assertEquals(before, partsOf("tool,@/app/list.py,@/c.json"));
    }

    @Test
    @Tag("servers")
    void anArraysBinaryCountsWithTheVariablesWhoseNamesItHas() throws Exception {
        compile("work/sum", "char name[] = \"SCALE\"; int main() {}");
        Map<String, String> before = ProgramFiles.namedBy(List.of("./sum"), folder.resolve("work"), env);
        env.put("UNRELATED", "1");
        assertEquals(before, ProgramFiles.namedBy(List.of("./sum"), folder.resolve("work"), env));

        env.put("SCALE", "2");

        assertNotEquals(before, ProgramFiles.namedBy(List.of("./sum"), folder.resolve("work"), env));
    }

    @Test
    void aTunedProgramsCodeOutsideItsFolderAndItsVariablesCount() throws IOException {
        Path work = folder.resolve("work");
        write("work/train.sh", "sh " + folder + "/app/lib.sh");
        Map<String, String> first = ProgramFiles.around(List.of("sh", "train.sh"), work);
        write("app/lib.sh", "true");
        Map<String, String> second = ProgramFiles.around(List.of("sh", "train.sh"), work);
        assertNotEquals(first, second);

        write("work/train.sh", "echo $PATH; sh " + folder + "/app/lib.sh");

        assertNotEquals(second, ProgramFiles.around(List.of("sh", "train.sh"), work));
    }

    @Test
    void aSharedLibraryThatAProgramLinksCounts() throws IOException {
        Path home = Path.of(System.getProperty("java.home"));
        Path program =
                Files.copy(home.resolve("bin/java"), write("own/x/note", "").resolveSibling("program"));
        Path library = Files.copy(
                home.resolve("lib/libjli.so"), write("own/lib/note", "").resolveSibling("libjli.so"));
        Map<String, String> before = partsOf(program.toString());
        assertEquals(before, partsOf(program.toString()));

        Files.write(library, new byte[1], StandardOpenOption.APPEND);

        assertNotEquals(before, partsOf(program.toString()));
    }

    private void compile(String target, String source, String... flags) throws Exception {
        Path file = write("src/main.c", source.replace("@", folder.toString()));
        Path output = write(target, "");
        Files.delete(output);
        List<String> line = new ArrayList<>(List.of("cc", "-g", "-o", output.toString(), file.toString()));
        line.addAll(List.of(flags));
        assertEquals(
                0, new ProcessBuilder(line).directory(folder.toFile()).start().waitFor());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            @/own/sum | @/data.txt | data.txt
            ./sum | @/my app/a b | my app/a b
            @/own/sum | cannot open@/data.txtno such file | data.txt
            @/own/sum | @/app/pack/part-%d | app/pack/part-1
            @/own/sum | /proc/self/exe\\0%s/../data.txt | data.txt
            @/own/sum | HOME\\0%s/data.txt | data.txt
            @/own/sum | sh @/app/run.sh | app/lib.sh
            sh,-c,cd @/app && @/own/sum | pack/inner.py | app/pack/inner.py
            """)
    @Tag("servers")
    void aFileWhoseNameIsCompiledInCountsAndOthersDoNot(String line, String name, String file) throws Exception {
        compile(line.startsWith(".") ? "work/sum" : "own/sum", "char name[] = \"" + name + "\"; int main() {}");
        Map<String, String> before = partsOf(line);
        write("own/results.csv", "");
        write("src/main.c", "");
        assertEquals(before, partsOf(line));

        write(file, "22");

        assertNotEquals(before, partsOf(line));
    }

    @Test
    @Tag("servers")
    void aLibraryThatAnInputLinksCountsWithTheFilesThatItNames() throws Exception {
        compile("own/librate.so", "char name[] = \"@/data.txt\"; int rate() { return 1; }", "-shared", "-fPIC");
        compile("work/sum", "int rate(); int main() { return rate(); }", folder + "/own/librate.so");
        Map<String, String> first = partsOf("./sum");
        write("data.txt", "22");
        Map<String, String> second = partsOf("./sum");
        assertNotEquals(first, second);

        Files.write(folder.resolve("own/librate.so"), new byte[1], StandardOpenOption.APPEND);

        assertNotEquals(second, partsOf("./sum"));
    }

    @Test
    void theLibrariesOfASystemProgramCountWithThoseThatItCouldLoadLater() throws IOException {
        assertTrue(partsOf("/bin/sh").keySet().stream().anyMatch(part -> part.matches("the library .*/libc\\..*")));

        env.put(
                "LD_LIBRARY_PATH",
                write("plugins/libplugin.so", "1").getParent().toString());
        Map<String, String> before = partsOf("/bin/sh");
        write("plugins/libplugin.so", "22");

        assertNotEquals(before, partsOf("/bin/sh"));
    }

    @Test
    void aProgramThatComesEarlierOnThePathCounts() throws IOException {
        Map<String, String> before = partsOf("tool");

        assertTrue(write("first/tool", "").toFile().setExecutable(true));

        assertNotEquals(before, partsOf("tool"));
    }

    private Map<String, String> variablesOf(String line) {
        return ProgramFiles.variablesOf(List.of(line.split(",", -1)), folder.resolve("work"), env);
    }

    @Test
    void aVariableThatNamesALoginCountsOnlyIfTheCommandMentionsIt() {
        Map<String, String> plain = variablesOf("tool");
        Map<String, String> mentioning = variablesOf("sh,-c,echo ${USER}");

        env.putAll(Map.of("USER", "other", "SSH_TTY", "/dev/pts/9"));
        assertEquals(plain, variablesOf("tool"));
        assertNotEquals(mentioning, variablesOf("sh,-c,echo ${USER}"));

        env.put("SCALE", "2");
        assertNotEquals(plain, variablesOf("tool"));
    }
}
