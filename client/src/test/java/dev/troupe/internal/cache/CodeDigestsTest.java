package dev.troupe.internal.cache;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.troupe.Task;
import dev.troupe.internal.code.UserLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CodeDigestsTest {
    @TempDir
    Path folder;

    /** Compiles a program in which the word WORD is replaced, and digests its function. */
    private Set<String> digests(String members, String function, String word) throws Exception {
        Path classes = Files.createTempDirectory(folder, "app");
        Path source = Files.writeString(
                classes.resolve("App.java"),
                ("import dev.troupe.Task; import java.util.*; public class App { " + members
                                + " public static Task<?> function() { " + function + " } }")
                        .replace("WORD", '"' + word + '"'));
        assertEquals(
                0,
                ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                null,
                                "-proc:none",
                                "-cp",
                                Path.of(Task.class
                                                .getProtectionDomain()
                                                .getCodeSource()
                                                .getLocation()
                                                .toURI())
                                        .toString(),
                                source.toString()));
        try (UserLoader loader = UserLoader.of(List.of(classes))) {
            return CodeDigests.of(loader.loadClass("App").getMethod("function").invoke(null));
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "static Object helper() { return WORD; } | return () -> helper();",
                "static final List<String> ALL = List.of(WORD); | return () -> ALL;",
                "record Wrap(Task<?> inner) implements Task<Object> { public Object call() throws Exception { return inner.call(); } }"
                        + " | return new Wrap(() -> WORD);",
                "'' | List<Task<?>> steps = List.of(() -> WORD); return () -> steps.get(0).call();",
                "record Named() { public String toString() { return WORD; } } | Object it = new Named(); return () -> it.toString();",
                "static class Base { public Object call() { return WORD; } } static class Sub extends Base implements Task<Object> {}"
                        + " | return new Sub();"
            })
    void anEditToCodeThatAFunctionRunsChangesItsDigestAndOneElsewhereDoesNot(String members, String function)
            throws Exception {
        Set<String> before = digests(members, function, "old");

        assertNotEquals(before, digests(members, function, "new"));
        assertEquals(before, digests("\n\nstatic String unused() { return \"more\"; } " + members, function, "old"));
    }
}
