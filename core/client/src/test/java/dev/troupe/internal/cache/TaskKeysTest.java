package dev.troupe.internal.cache;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.Task;
import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.codec.HandleFormat;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JvmProfile;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TimeZone;
import java.util.function.Supplier;
import java.util.spi.ToolProvider;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TaskKeysTest {
    private static final HandleFormat NO_HANDLES = new HandleFormat() {
        @Override
        public void write(Handle handle, Output output) {
            throw new AssertionError(handle);
        }

        @Override
        public Handle read(Input input) {
            throw new AssertionError();
        }
    };

    /** WORD is what an edit changes, and OTHER what an unrelated one does. */
    private static final String APP = """
            import dev.troupe.*; import java.io.*; import java.util.*; import java.util.function.*; import java.nio.file.*;
            public class App {
                interface Rule extends Serializable { Object apply(); }
                public static Object argument;
                static Object unused() { return OTHER; }
                public static Object function() throws Exception { MORE FUNCTION }
            }
            class Unrelated implements App.Rule { public Object apply() { return OTHER; } }
            CLASSES
            """;

    @TempDir
    Path folder;

    private final List<Path> libraries = new ArrayList<>();

    private static Path locationOf(Class<?> type) throws Exception {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    private static void run(String tool, Object... arguments) {
        String[] words = Stream.of(arguments).map(Object::toString).toArray(String[]::new);
        assertEquals(0, ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, words));
    }

    private Path compile(String name, String text) throws Exception {
        Path source = Files.writeString(Files.createTempDirectory(folder, "src").resolve(name + ".java"), text);
        Path classes = Files.createTempDirectory(folder, "classes");
        StringBuilder path = new StringBuilder(locationOf(Task.class).toString());
        libraries.forEach(library -> path.append(':').append(library));
        run("javac", "-proc:none", "-cp", path, "-d", classes, source);
        return classes;
    }

    private Path app(String function, String classes, String word, boolean editedElsewhere) throws Exception {
        String more =
                "\n\nSupplier<?> one = () -> 1; List.<Task<?>>of(() -> 2); if (one == null) return (Task<?>) () -> 3;";
        return compile(
                "App",
                APP.replace("FUNCTION", function)
                        .replace("CLASSES", classes)
                        .replace("WORD", '"' + word + '"')
                        .replace("OTHER", "" + editedElsewhere)
                        .replace("MORE", editedElsewhere ? more : ""));
    }

    private Path jarOf(Path classes) throws Exception {
        Path jar = Files.createTempDirectory(folder, "jar").resolve("some.jar");
        run("jar", "cf", jar, "-C", classes, ".");
        return jar;
    }

    private static TaskKeys keys(List<Path> path, ClassLoader loader) {
        return new TaskKeys(path, new ValueCodec(loader, NO_HANDLES)::fingerprintOf);
    }

    private static Optional<TaskKey> keyOf(TaskKeys keys, ClassLoader loader, Map<String, String> env)
            throws Exception {
        Class<?> app = loader.loadClass("App");
        return keys.keyOf(
                "",
                keys.function(app.getMethod("function").invoke(null)),
                List.of(keys.argument(app.getField("argument").get(null))),
                env == null ? null : EnvironmentKey.partsOf(env));
    }

    private Optional<TaskKey> keyOf(Path app, Map<String, String> env) throws Exception {
        List<Path> path = Stream.concat(Stream.of(app), libraries.stream()).toList();
        try (UserLoader loader = UserLoader.of(path);
                TaskKeys keys = keys(path, loader)) {
            return keyOf(keys, loader, env);
        }
    }

    private String entryOf(Path app) throws Exception {
        return keyOf(app, null).orElseThrow().entry();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            return (Task<?>) () -> A.a(); | class A { static Object a() { return B.b(); } } class B { static Object b() { return WORD; } }
            return (Task<?>) () -> A.ALL; | class A { static final List<String> ALL = List.of(WORD); }
            return (Task<?>) () -> A.ONE; | class A { static final String ONE = WORD; }
            return (Task<?>) () -> B.b(); | class A { static Object a; static { a = WORD; } } class B extends A { static int b() { return 1; } }
            return (Task<?>) A::a; | class A { static Object a() { return WORD; } }
            return (Task<?>) A::new; | class A { Object a = WORD; }
            return new B(); | class A { public Object call() { return WORD; } } class B extends A implements Task<Object> {}
            Rule r = new A(); return (Task<?>) () -> r.apply(); | record A() implements App.Rule { public Object apply() { return WORD; } }
            Rule r = () -> WORD; var all = Map.of(1, Optional.of(r)); return (Task<?>) () -> all; | ''
            Object o = new java.util.concurrent.atomic.AtomicReference<>(new A()); return (Task<?>) () -> "" + o; | class A { public String toString() { return WORD; } }
            Object o = new TreeSet<>(new A()); return (Task<?>) () -> o; | class A implements Comparator<Object> { public int compare(Object a, Object b) { return WORD.length(); } }
            argument = new ArrayList<>(List.of(new A(), new A())); return (Task1<List<Rule>, ?>) all -> all.get(0).apply(); | class A implements App.Rule { public Object apply() { return WORD; } }
            argument = (Rule) () -> A.a(); return (Task1<Rule, ?>) Rule::apply; | class A { static Object a() { return WORD; } }
            argument = A.ONE; return (Task1<Rule, ?>) Rule::apply; | enum A implements App.Rule { ONE { public Object apply() { return WORD; } } }
            argument = A.class; return (Task1<Class<?>, ?>) c -> c.getMethod("a").invoke(null); | class A { public static Object a() { return WORD; } }
            return (Task<?>) () -> { Task<?> child = () -> A.a(); return Cluster.current().submit(child).get(); }; | class A { static Object a() { return WORD; } }
            return (Task<?>) () -> Cluster.current().spawn(A::new).call(A::a).get(); | class A { Object a() { return WORD; } }
            return (Task<?>) () -> ((A) () -> 1).b(); | interface A { int a(); default Object b() { return WORD; } }
            return (Task<?>) () -> Class.forName("A").getMethod("a").invoke(null); | class A { public static Object a() { return WORD; } }
            return (Task<?>) () -> Class.forName("A", true, App.class.getClassLoader()); | class A { static Object a = WORD; }
            return (Task<?>) () -> ResourceBundle.getBundle("a".toUpperCase()); | class A extends ListResourceBundle { protected Object[][] getContents() { return new Object[][] {{WORD, 1}}; } }
            return (Task<?>) () -> A.class.getAnnotations(); | @B(WORD) class A {} @java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME) @interface B { String value(); }
            return (Task<?>) () -> List.of(A.values()).stream().map(a -> switch (a) { case X -> new B(a + WORD); }).toList(); | enum A { X } record B(String b) {}
            """)
    void anEditToCodeThatATaskCouldRunMissesAndOneElsewhereHits(String function, String classes) throws Exception {
        String before = entryOf(app(function, classes, "old", false));

        assertNotEquals(before, entryOf(app(function, classes, "newer", false)));
        assertEquals(before, entryOf(app(function, classes, "old", true)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Class.forName(\"un\".toUpperCase())",
                "Class.forName(argument == null ? \"A\" : \"B\")",
                "App.class.getClassLoader().loadClass(\"\" + argument)",
                "ServiceLoader.load((Class<?>) argument)",
                "new ObjectInputStream(System.in)"
            })
    void whereAClassIsChosenAtRunTimeEveryEditMisses(String expression) throws Exception {
        String function = "return (Task<?>) () -> " + expression + ";";
        String classes = "class A { Object a = WORD; }";

        assertNotEquals(entryOf(app(function, classes, "old", false)), entryOf(app(function, classes, "new", false)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "Cluster.current().findActor(\"a\", App.class)",
                "Cluster.current().command(Command.of(\"a\"))",
                "new ProcessBuilder(\"a\").start()",
                "new java.net.Socket(\"localhost\", 1)",
                "java.nio.channels.SocketChannel.open()",
                "java.net.http.HttpClient.newHttpClient().send(null, null)",
                "java.net.URI.create(\"http://localhost\").toURL().openStream()",
                "java.sql.DriverManager.getConnection(\"jdbc:a\")",
                "{ System.loadLibrary(\"a\"); return 1; }",
                "new FileReader(\"a\" + System.nanoTime())",
                "new FileReader(\"A\".toLowerCase())",
                "new File(\"a\").lastModified()",
                "List.of(Path.of(\"a\")).stream().map(Files::exists).toList()",
                "List.of(\"A\").stream().map(a -> new File(a).exists()).toList()",
                "{ File f = new File(\"a\"); while (f.exists()) f = new File(f, \"b\"); return f; }",
                "new java.net.URLClassLoader(null)"
            })
    void aTaskThatReachesBeyondTheClassPathHasNoKey(String expression) throws Exception {
        Path app = app("return (Task<?>) () -> " + expression + ";", "", "", false);

        assertTrue(
                assertThrows(Uncacheable.class, () -> entryOf(app)).getMessage().startsWith("App calls "));
    }

    @Test
    void aTaskThatReadsAStaticFieldWhichOtherCodeSetsHasNoKey() throws Exception {
        Path app = app(
                "return (Task<?>) () -> A.scale;",
                "class A { static int scale = 1; } class B { static void setUp() { A.scale = 2; } }",
                "",
                false);

        assertEquals(
                "it reads the static field A.scale, which other code in B sets; pass it the value instead",
                assertThrows(Uncacheable.class, () -> entryOf(app)).getMessage());
    }

    @Test
    void aWorkerLocalMayHoldAFileAndALinkMayHaveLedToAnother() throws Exception {
        Path link = folder.resolve("current");
        Path target = Files.writeString(folder.resolve("model"), "");
        JobReply.Survey survey = surveyOf(
                "var model = WorkerLocal.of(() -> Files.readString(Path.of(\"" + link
                        + "\"))); return (Task<?>) () -> model.get();",
                "");
        Instant workerBegan = FileDigests.lastChangeOf(target);
        Files.createSymbolicLink(link, target);
        Files.getFileAttributeView(link, BasicFileAttributeView.class, LinkOption.NOFOLLOW_LINKS)
                .setTimes(FileTime.from(workerBegan.plusSeconds(1)), null, null);

        assertTrue(assertThrows(Uncacheable.class, () -> new OpenedFiles(survey).after(workerBegan))
                .getMessage()
                .contains("is newer than its worker"));
    }

    private JobReply.Survey surveyOf(String function, String classes) throws Exception {
        List<Path> path = Stream.concat(Stream.of(app(function, classes, "", false)), libraries.stream())
                .toList();
        try (UserLoader loader = UserLoader.of(path);
                TaskKeys keys = keys(path, loader)) {
            Class<?> app = loader.loadClass("App");
            return keys.surveyOf(
                    keys.function(app.getMethod("function").invoke(null)),
                    List.of(keys.argument(app.getField("argument").get(null))),
                    _ -> Optional.empty());
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            return (Task<?>) () -> "is " + Files.readString(Path.of("d/a")).trim(); | ''
            return (Task<?>) () -> { try (var in = new BufferedReader(new FileReader("d/a"))) { return in.readLine(); } }; | ''
            return (Task<?>) () -> Files.readAllLines(A.FILE); | class A { static final Path FILE = Paths.get("d", "a"); }
            return (Task<?>) () -> A.ALL; | class A { static final Object ALL = new File("d", "a").exists(); }
            Path p = Path.of("d/a"); return (Task<?>) () -> A.a(1L, p); | class A { static Object a(long n, Path p) throws Exception { return new Scanner(p.toFile()); } }
            File f = new File("d"); return (Task<?>) () -> Files.size(f.toPath().resolve("a")); | ''
            String s = "D".toLowerCase(); return (Task<?>) () -> new FileInputStream(s + "/a"); | ''
            argument = Path.of("d/a"); return (Task1<Path, ?>) Files::readString; | ''
            argument = new A("d/a"); return (Task1<A, ?>) a -> new FileReader(a.name()); | record A(String name) {}
            argument = "d/a"; return new A(); | class A implements Task1<String, Object> { public Object call(String s) throws Exception { return new FileReader(s); } }
            return new A("d/a"); | record A(String s) implements Task<Object> { public Object call() throws Exception { return new FileReader(s); } }
            argument = new String[] {"d/a"}; return (Task1<String[], ?>) all -> new FileReader(all[0]); | ''
            var all = List.of(Path.of("d/a")); return (Task<?>) () -> { var out = new ArrayList<>(); for (Path p : all) out.add(Files.size(p)); return out; }; | ''
            """)
    void theNameOfAFileIsTracedToAConstantACaptureOrAnArgument(String function, String classes) throws Exception {
        JobReply.Survey survey = surveyOf(function, classes);

        assertTrue(survey.read().contains("d/a"), survey::toString);
        assertEquals(List.of(), survey.written());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            Integer n = 1; return (Task<?>) () -> new FileReader("a" + n); | ''
            var all = new ArrayList<>(List.of("a")); return (Task<?>) () -> { all.set(0, "B".toLowerCase()); return new FileReader(all.get(0)); }; | ''
            return (Task<?>) () -> { A a = new A(); a.name = a.name.toUpperCase(); return new FileReader(a.name); }; | class A { String name = "a"; }
            return (Task<?>) () -> new FileReader(((A) () -> "B".toLowerCase()).name()); | interface A { String name(); }
            return (Task<?>) () -> Optional.of("A").map(new A()); | class A implements Function<String, Object> { public Object apply(String s) { return new File(s).exists(); } }
            var url = java.net.URI.create("file:/a").toURL(); return (Task<?>) () -> url.openStream(); | ''
            return (Task<?>) () -> Class.forName("a".toUpperCase()); | class A { static Object a = new File("a").exists(); }
            """)
    void aFunctionWhoseFilesCannotBeToldHasNoKey(String function, String classes) {
        assertThrows(Uncacheable.class, () -> surveyOf(function, classes));
    }

    @Test
    void aFileThatALibraryIsGivenCountsAndAResourceIsNoServer() throws Exception {
        libraries.add(locationOf(com.fasterxml.jackson.core.JsonFactory.class));
        libraries.add(
                jarOf(
                        compile(
                                "Lib",
                                "public class Lib { public static Object a(String s) throws Exception { return new java.io.FileReader(s); } }")));
        String function = "return (Task<?>) () -> List.of(Lib.a(\"a\"), App.class.getResource(\"r.txt\").openStream(),"
                + " new com.fasterxml.jackson.core.JsonFactory().createParser(new File(\"b\")), new FileWriter(\"c\"));";

        assertEquals(new JobReply.Survey(List.of("a", "b"), List.of("c"), false), surveyOf(function, ""));
    }

    @Test
    void aLogThatATaskOnlyAppendsToDoesNotCount() throws Exception {
        String function = """
                return (Task<?>) () -> List.of(new FileWriter("a" + System.nanoTime(), true), new FileWriter("b", false),
                    Files.writeString(Path.of("c"), "ran", StandardOpenOption.CREATE, StandardOpenOption.APPEND));""";

        assertEquals(new JobReply.Survey(List.of(), List.of("b"), false), surveyOf(function, ""));
    }

    @Test
    void aFileThatAStaticFieldMayHoldMustBeOlderThanTheWorker() throws Exception {
        Path file = Files.writeString(folder.resolve("data"), "new");
        JobReply.Survey survey = surveyOf(
                "return (Task<?>) () -> A.SIZE;",
                "class A { static final Object SIZE = new File(\"" + file + "\").length(); }");

        OpenedFiles files = new OpenedFiles(survey);

        assertThrows(Uncacheable.class, () -> files.after(Instant.EPOCH));
        assertEquals(files.before(), files.after(Instant.MAX));
    }

    @Test
    void resourcesAndProvidersThatATaskLoadsCount() throws Exception {
        String function =
                "return (Task<?>) () -> List.of(App.class.getResource(\"a.txt\"), ServiceLoader.load(Rule.class));";
        String classes = "class A implements App.Rule { public Object apply() { return WORD; } }";
        List<String> entries = new ArrayList<>();
        for (String each :
                List.of("old 1 A false", "old 1 A true", "new 1 A false", "old 2 A false", "old 1 #A false")) {
            String[] words = each.split(" ", -1);
            Path app = app(function, classes, words[0], Boolean.parseBoolean(words[3]));
            Files.writeString(app.resolve("a.txt"), words[1]);
            Files.writeString(app.resolve("other.txt"), each);
            Files.writeString(
                    Files.createDirectories(app.resolve("META-INF/services")).resolve("App$Rule"), words[2]);
            entries.add(entryOf(app));
        }

        assertEquals(entries.get(0), entries.get(1));
        assertEquals(4, Set.copyOf(entries).size());
    }

    @Test
    void aLibraryCountsByItsContentAndTheApplicationsJarByWhatIsUsed() throws Exception {
        String library =
                "public class Lib { public static int a() { return %d; } static void b(String c) throws Exception { Class.forName(c); } }";
        String function = "return (Task<?>) () -> Lib.a();";
        libraries.add(jarOf(compile("Lib", library.formatted(1))));
        TaskKey before = keyOf(jarOf(app(function, "", "", false)), null).orElseThrow();
        Path edited = jarOf(app(function, "", "", true));

        libraries.set(0, jarOf(compile("Lib", library.formatted(1))));
        libraries.add(jarOf(compile("Unused", "class Unused {}")));
        assertEquals(before.entry(), entryOf(edited));

        libraries.set(0, jarOf(compile("Lib", library.formatted(2))));
        assertEquals(
                "there is a change in the jar some.jar",
                keyOf(edited, null).orElseThrow().changesSince(before.description()));
    }

    @Test
    void jacksonReachesTheGettersOfWhatItIsGivenAndNothingElse() throws Exception {
        libraries.add(locationOf(com.fasterxml.jackson.core.JsonFactory.class));
        String function =
                "return (Task<?>) () -> { new com.fasterxml.jackson.core.JsonFactory().createGenerator(System.out).writeObject(new A()); return 1; };";
        String classes = "class A { public Object getA() { return WORD; } }";
        String before = entryOf(app(function, classes, "old", false));

        assertEquals(before, entryOf(app(function, classes, "old", true)));
        assertNotEquals(before, entryOf(app(function, classes, "new", false)));
    }

    @Test
    void aFunctionThatReadsAVariableDependsOnItsValueAtTheNode() throws Exception {
        Path app = app("return (Task<?>) () -> System.getenv(\"SCALE\");", "", "", false);

        assertEquals(Optional.empty(), keyOf(app, null));
        assertEquals(keyOf(app, Map.of("SCALE", "1")), keyOf(app, Map.of("SCALE", "1", "OTHER", "2")));
        assertNotEquals(keyOf(app, Map.of("SCALE", "1")), keyOf(app, Map.of("SCALE", "2")));
    }

    @ParameterizedTest
    @CsvSource({"System.getProperty, JAVA_TOOL_OPTIONS", "Integer.getInteger, JDK_JAVA_OPTIONS"})
    void aFunctionThatReadsAPropertyDependsOnTheOptionsThatItsJvmInherits(String read, String name) throws Exception {
        Path app = app("return (Task<?>) () -> " + read + "(\"scale\");", "", "", false);

        assertEquals(keyOf(app, Map.of(name, "-Dscale=1")), keyOf(app, Map.of(name, "-Dscale=1", "OTHER", "2")));
        assertNotEquals(keyOf(app, Map.of(name, "-Dscale=1")), keyOf(app, Map.of(name, "-Dscale=2")));
    }

    @Test
    void codeThatIsCompiledAgainDuringAJobStandsForNothing() throws Exception {
        Path app = app("return (Task<?>) () -> 1;", "", "", false);
        try (UserLoader loader = UserLoader.of(List.of(app));
                TaskKeys early = keys(List.of(app), loader);
                TaskKeys late = keys(List.of(app), loader)) {
            long began = System.currentTimeMillis();
            assertTrue(keyOf(early, loader, null).isPresent());
            while (System.currentTimeMillis() == began) {
                Thread.onSpinWait();
            }
            Files.setLastModifiedTime(app.resolve("App.class"), FileTime.fromMillis(System.currentTimeMillis()));

            assertThrows(Uncacheable.class, early::checkCodeUnchanged);
            assertThrows(Uncacheable.class, () -> keyOf(late, loader, null));
        }
    }

    private static String entryOfArgument(Object value) {
        try (TaskKeys keys = keys(List.of(), TaskKeysTest.class.getClassLoader())) {
            return keys.keyOf("", TaskKeys.data(""), List.of(keys.argument(value)), null)
                    .orElseThrow()
                    .entry();
        }
    }

    private record Name(String text, Set<Object> others) {}

    /** "Aa" and "BB" have one hash code, so their order is that of their insertion. */
    private static Object unordered(String first, String second) {
        Name cyclic = new Name("c", new HashSet<>());
        cyclic.others.add(new Object[] {cyclic});
        return List.of(
                Set.of(first, second),
                Set.of(first, second, "x"),
                Map.of(first, Set.of(first), second, Set.of(second)),
                new HashMap<>(Map.of(first, 1, second, 1)),
                Set.of(new Name(first, Set.of()), new Name(second, Set.of()), Set.of(first, second)),
                cyclic);
    }

    @Test
    void setsAndMapsWithNoOrderOfTheirOwnAreEqualInAnyOrder() {
        assertEquals(entryOfArgument(unordered("Aa", "BB")), entryOfArgument(unordered("BB", "Aa")));
        assertNotEquals(entryOfArgument(Map.of(1, 2, 3, 4)), entryOfArgument(Map.of(1, 4, 3, 2)));
        assertNotEquals(entryOfArgument(Set.of(1, 2)), entryOfArgument(Map.of(1, 2)));
        assertNotEquals(
                entryOfArgument(new LinkedHashSet<>(List.of(1, 2))),
                entryOfArgument(new LinkedHashSet<>(List.of(2, 1))));
    }

    static final class Alike {}

    @Test
    void keysThatLookAlikeAreOrderedByTheirValues() {
        Supplier<Map<Alike, Integer>> map =
                () -> IntStream.range(0, 12).boxed().collect(Collectors.toMap(_ -> new Alike(), n -> n));
        assertEquals(entryOfArgument(map.get()), entryOfArgument(map.get()));
    }

    @Test
    void theTimeZoneAndTheJvmsOptionsCountButNotItsMemory() {
        String plain = TaskKeys.settings("1", "", JvmProfile.SHARED, false);

        assertEquals(plain, TaskKeys.settings("1", "", JvmProfile.SHARED.withJvmOptions(List.of("-Xmx8g")), false));
        assertNotEquals(plain, TaskKeys.settings("1", "", JvmProfile.SHARED.withJvmOptions(List.of("-ea")), false));
        TimeZone usual = TimeZone.getDefault();
        try {
            TimeZone.setDefault(TimeZone.getTimeZone("GMT+01:23"));
            assertNotEquals(plain, TaskKeys.settings("1", "", JvmProfile.SHARED, false));
        } finally {
            TimeZone.setDefault(usual);
        }
    }
}
