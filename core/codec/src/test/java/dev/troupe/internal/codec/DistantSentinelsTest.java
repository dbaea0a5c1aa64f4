package dev.troupe.internal.codec;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.troupe.Task;
import dev.troupe.internal.code.ClassFiles;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DistantSentinelsTest {
    @TempDir
    Path folder;

    @Test
    void whatALibraryComparesAtAnyDepthArrivesAsItselfAndNoClassIsInitializedForIt() throws Exception {
        Path library = compile("Entry", """
                package lib;

                public class Entry {
                    public static boolean isEnd(Object value) { return Second.isEnd(value); }
                }
                class Second { static boolean isEnd(Object value) { return Third.isEnd(value); } }
                class Third { static boolean isEnd(Object value) { return Fourth.isEnd(value); } }
                class Fourth {
                    static boolean isEnd(Object value) {
                        return value == "the end" || Marks.NONE == value || value == Marks.EOF || value == Marks.STOP;
                    }
                }
                class Marks {
                    static final Object NONE = new Object();
                    static final String EOF = new String("EOF");
                    static final java.util.List<String> STOP = new java.util.ArrayList<>();
                }
                """);
        Path program = compile("App", """
                public class App {
                    public static dev.troupe.Task<Boolean> asking(Object value) { return () -> lib.Entry.isEnd(value); }
                }
                """);
        try (var loader = new URLClassLoader(
                new URL[] {program.toUri().toURL(), library.toUri().toURL()},
                getClass().getClassLoader())) {
            ValueCodec codec = new ValueCodec(loader, Codecs.TOKENS);
            Class<?> app = loader.loadClass("App");
            Class<?> marks = loader.loadClass("lib.Marks");
            assertEquals(true, ask(codec, app, "the end"));
            assertFalse(ClassFiles.isInitialized(marks));

            for (String name : List.of("EOF", "NONE", "STOP")) {
                var field = marks.getDeclaredField(name);
                field.setAccessible(true);
                assertEquals(true, ask(codec, app, field.get(null)), name);
            }
            for (Object other : List.of("EOF", String.join(" ", "the", "end"), new ArrayList<>())) {
                assertEquals(false, ask(codec, app, other));
            }
        }
    }

    @Test
    void whatIsComparedThroughAVariableOrByReflectionArrivesAsItself() throws Exception {
        Path library = compile("Entry", """
                package lib;

                public class Entry {
                    public static boolean isEnd(Object value) { return value == "reflected"; }
                }
                """);
        Path program = compile("App", """
                public class App {
                    public static dev.troupe.Task<Boolean> asking(Object value) {
                        return () -> {
                            Object end = "held";
                            return value == end
                                    || (Boolean) Class.forName("lib.Entry").getMethod("isEnd", Object.class).invoke(null, value);
                        };
                    }
                }
                """);
        try (var loader = new URLClassLoader(
                new URL[] {program.toUri().toURL(), library.toUri().toURL()},
                getClass().getClassLoader())) {
            ValueCodec codec = new ValueCodec(loader, Codecs.TOKENS);
            Class<?> app = loader.loadClass("App");
            assertEquals(true, ask(codec, app, "held"));
            assertEquals(true, ask(codec, app, "reflected"));
            assertEquals(false, ask(codec, app, String.join("", "he", "ld")));
        }
    }

    @Test
    void whatAClassThatOnlyDataNamesComparesArrivesAsItself() throws Exception {
        Path program = compile("App", """
                public class App {
                    public static dev.troupe.Task<Boolean> asking(Object value) {
                        String name = "Plug".concat("in");
                        return () -> Class.forName(name).getDeclaredConstructor().newInstance().equals(value);
                    }
                }
                class Plugin {
                    static final Object NONE = new Object();
                    public boolean equals(Object value) { return value == NONE || value == "by data"; }
                }
                """);
        try (var loader = new URLClassLoader(
                new URL[] {program.toUri().toURL()}, getClass().getClassLoader())) {
            ValueCodec codec = new ValueCodec(loader, Codecs.TOKENS);
            Class<?> app = loader.loadClass("App");
            var none = loader.loadClass("Plugin").getDeclaredField("NONE");
            none.setAccessible(true);
            assertEquals(true, ask(codec, app, "by data"));
            assertEquals(true, ask(codec, app, none.get(null)));
            assertEquals(false, ask(codec, app, String.join(" ", "by", "data")));
        }
    }

    private static Object ask(ValueCodec codec, Class<?> app, Object value) throws Exception {
        Object task = app.getMethod("asking", Object.class).invoke(null, value);
        return ((Task<?>) codec.decode(codec.encode(task).toBytes())).call();
    }

    private Path compile(String name, String source) throws Exception {
        Path classes = folder.resolve(name);
        String classPath = ClassFiles.homeOf(Task.class).orElseThrow() + ":" + folder.resolve("Entry");
        String file = Files.writeString(folder.resolve(name + ".java"), source).toString();
        assertEquals(
                0,
                ToolProvider.findFirst("javac")
                        .orElseThrow()
                        .run(System.out, System.err, "-cp", classPath, "-d", classes.toString(), file));
        return classes;
    }
}
