package dev.troupe.it.release;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Installs a fresh copy of the sources, and uses it from the projects in {@code examples}. */
@Tag("slow")
@Timeout(600)
class MavenUserTest {
    private static final String VERSION = System.getProperty("version");
    private static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");
    private static final String SQUARES = "squares: [1, 4, 9]\n";

    @TempDir
    static Path folder;

    private static Path copy;
    private static Commands.Printed firstUse;

    @BeforeAll
    @Timeout(900)
    static void install() throws Exception {
        copy = Files.createDirectory(folder.resolve("fresh copy"));
        in(Commands.CHECKOUT).run("sh", "-c", "tar -c --exclude=target --exclude=.git . | tar -x -C \"$0\"", copy);
        Files.writeString(Files.createDirectory(folder.resolve("texts")).resolve("a.txt"), "b a b");
        firstUse = in(copy).run("bin/troupe", "run", "examples/WordCount.java", "../texts");

        // Troupe goes into a repository of the test's own, which shares all other downloads with the real one.
        Path repository = Files.createDirectory(folder.resolve("repository"));
        try (Stream<Path> groups = Files.list(Path.of(System.getProperty("repository")))) {
            for (Path group : groups.filter(each -> !each.endsWith("dev")).toList()) {
                Files.createSymbolicLink(repository.resolve(group.getFileName()), group);
            }
        }
        maven(
                copy,
                "install",
                "-Dmaven.test.skip",
                "-pl",
                "!packaging/distribution,!integration-tests,!examples,!benchmarks");
    }

    private static Commands in(Path directory) {
        return new Commands(directory, folder.resolve("home"));
    }

    private static String maven(Path project, String... words) throws Exception {
        Stream<String> start = Stream.of(
                System.getProperty("maven") + "/bin/mvn",
                "-B",
                "-ntp",
                "-Dmaven.repo.local=" + folder.resolve("repository"));
        return in(project).run(Stream.concat(start, Stream.of(words)).toArray()).out();
    }

    private static Path project(String name) throws Exception {
        in(folder).run("cp", "-R", copy.resolve("examples/maven"), name);
        return folder.resolve(name);
    }

    private static List<Path> libraries(Path project) throws Exception {
        maven(
                project,
                "compile",
                "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath",
                "-DincludeScope=runtime",
                "-Dmdep.outputFile=libraries");
        return Stream.of(Files.readString(project.resolve("libraries")).split(File.pathSeparator))
                .map(Path::of)
                .toList();
    }

    private static String classPath(Stream<Path> jars) {
        return jars.map(jar -> File.pathSeparator + jar).collect(Collectors.joining("", "target/classes", ""));
    }

    /** The project has no logging back end, which SLF4J remarks on. Nobody else may have anything to say. */
    private static void assertPrintsSquares(Commands.Printed printed) {
        assertEquals(SQUARES, printed.out());
        assertTrue(printed.err().matches("SLF4J\\(W\\): No SLF4J providers.*\n(SLF4J\\(W\\).*\n){2}"), printed::err);
    }

    @Test
    void aFreshCopyBuildsItselfAndCountsWords() {
        assertEquals("2 b\n1 a\n", firstUse.out());
        assertTrue(firstUse.err().startsWith("troupe: building"), firstUse::err);
    }

    @Test
    void publicJarsComeWithSourcesAndJavadoc() {
        for (String module : List.of("api", "pekko", "testkit")) {
            for (String kind : List.of("", "-sources", "-javadoc")) {
                Path jar = folder.resolve(
                        "repository/dev/troupe/troupe-%s/%s/troupe-%1$s-%2$s%s.jar".formatted(module, VERSION, kind));
                assertTrue(Files.exists(jar), jar::toString);
            }
        }
    }

    @Test
    void oneDependencyRunsInTestsUnderExecFromAShadedJarAndFromAPlainMain() throws Exception {
        Path project = project("plain");

        String log = maven(project, "package", "exec:java");

        assertTrue(log.contains("Tests run: 2, Failures: 0, Errors: 0, Skipped: 0"), log);
        String underExec = log.substring(log.lastIndexOf(":java (default-cli)"));
        assertTrue(underExec.contains(SQUARES) && !underExec.contains("WARN"), underExec);
        assertPrintsSquares(in(project).run(JAVA, "-jar", "target/squares-1.0-shaded.jar"));
        List<Path> libraries = libraries(project);
        assertPrintsSquares(in(project).run(JAVA, "-cp", classPath(libraries.stream()), "example.Squares"));

        Set<String> ofTheCommand =
                Set.of(copy.resolve("cli/target/lib").toFile().list());
        assertEquals(
                List.of(),
                libraries.stream()
                        .map(jar -> jar.getFileName().toString())
                        .filter(name -> name.matches("(logback|log4j|slf4j-(?!api)).*")
                                || (name.startsWith("pekko-") && !ofTheCommand.contains(name)))
                        .toList(),
                "it brings a logging back end, or another Pekko than was tested");
    }

    @Test
    void tasksUseTheProjectsOwnJacksonProtobufKryoAndGuava() throws Exception {
        Path project = project("own");
        List<String> own = List.of(
                "com.fasterxml.jackson.core:jackson-databind:2.18.2",
                "com.google.protobuf:protobuf-java:4.33.3",
                "com.esotericsoftware:kryo:4.0.2",
                "com.google.guava:guava:33.5.0-jre");
        String dependencies = own.stream()
                .map(each ->
                        "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>"
                                .formatted((Object[]) each.split(":")))
                .collect(Collectors.joining());
        Path pom = project.resolve("pom.xml");
        Files.writeString(pom, Files.readString(pom).replace("\n  </dependencies>", dependencies + "</dependencies>"));
        Files.writeString(project.resolve("src/main/java/Own.java"), """
                import com.esotericsoftware.kryo.Kryo;
                import com.fasterxml.jackson.databind.ObjectMapper;
                import com.google.common.collect.ImmutableList;
                import com.google.protobuf.Int32Value;

                void main() {
                    try (var cluster = dev.troupe.Cluster.open()) {
                        IO.println(cluster.submit(Versions::inUse).get());
                    }
                }

                static class Versions {
                    static String inUse() throws Exception {
                        int seven = Int32Value.parseFrom(Int32Value.of(new Kryo().copy(7)).toByteArray()).getValue();
                        return new ObjectMapper().writeValueAsString(ImmutableList.of(seven))
                                + Stream.of(ObjectMapper.class, Int32Value.class, Kryo.class, ImmutableList.class)
                                        .map(type -> type.getProtectionDomain().getCodeSource().getLocation().getPath())
                                        .map(path -> Path.of(path).getFileName())
                                        .toList();
                    }
                }
                """);
        String expected = own.stream()
                .map(each -> each.replaceFirst(".*?:", "").replace(':', '-') + ".jar")
                .collect(Collectors.joining(", ", "[7][", "]\n"));
        List<Path> libraries = libraries(project);

        assertEquals(
                expected,
                in(project)
                        .run(JAVA, "-cp", classPath(libraries.stream()), "Own")
                        .out());
        String withoutTroupe = classPath(
                libraries.stream().filter(jar -> !jar.getFileName().toString().matches("(troupe|pekko)-.*")));
        assertEquals(
                expected,
                in(project)
                        .run(copy.resolve("bin/troupe"), "run", "--class-path", withoutTroupe, "--main", "Own")
                        .out());
    }

    @Test
    void kotlinsFunctionValuesAreCaptured() throws Exception {
        Path project = project("kotlin");
        Path pom = project.resolve("pom.xml");
        Files.writeString(
                pom, Files.readString(pom).replace("\n  </dependencies>", """
                    <dependency><groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-stdlib</artifactId><version>2.2.21</version></dependency>
                    </dependencies>""").replace("<plugins>", """
                    <plugins><plugin>
                      <groupId>org.jetbrains.kotlin</groupId><artifactId>kotlin-maven-plugin</artifactId><version>2.2.21</version>
                      <configuration><useDaemon>false</useDaemon><jvmTarget>21</jvmTarget><sourceDirs><sourceDir>kotlin</sourceDir></sourceDirs></configuration>
                      <executions><execution><goals><goal>compile</goal></goals></execution></executions>
                    </plugin>"""));
        Files.writeString(Files.createDirectory(project.resolve("kotlin")).resolve("Main.kt"), """
            import dev.troupe.*

            data class Point(val x: Int)

            fun halve(n: Int) = n / 2

            fun main() = Cluster.open().use { cluster ->
                val step = 3
                val add = { n: Int -> n + step }
                val twice = { f: (Int) -> Int, n: Int -> f(f(n)) }
                val half = ::halve
                println(cluster.submit { Point(half(twice(add, 4))) }.get())
                println(cluster.map(listOf(1, 2)) { add(it) }.toList())
                println(cluster.submit { add }.get()(1))
            }
            """);
        assertEquals(
                "Point(x=5)\n[4, 5]\n4\n",
                in(project)
                        .run(JAVA, "-cp", classPath(libraries(project).stream()), "MainKt")
                        .out());
    }

    @Nested
    class OnTwoNodes {
        @RegisterExtension
        static final TestCluster nodes =
                TestCluster.of(NodeConfig.head("head").cpus(0), NodeConfig.node("a"), NodeConfig.node("b"));

        private SpringService deploy(Path project, String from, String to) throws Exception {
            Path source = project.resolve("src/main/java/example/Service.java");
            Files.writeString(source, Files.readString(source).replace(from, to));
            maven(project, "package");
            return new SpringService(new Commands(project, nodes.home()), nodes.address());
        }

        @Test
        void theSpringBootJarServesThroughANodesDeathAndARedeploy() throws Exception {
            in(folder).run("cp", "-R", copy.resolve("examples/spring-boot"), "spring");
            Path project = folder.resolve("spring");
            try (SpringService service = deploy(project, "public static void main", """
                    @GetMapping("/bean") String bean() {
                        try { return cluster.submit(() -> toString()).get(); } catch (RuntimeException e) { return e.getMessage(); }
                    }
                    public static void main""")) {
                assertEquals("144", service.ask("GET", "/square/12"));
                assertEquals("1", service.ask("POST", "/count/x"));
                assertEquals("{\"status\":\"UP\"}", service.ask("GET", "/actuator/health"));
                String refusal = service.ask("GET", "/bean");
                assertTrue(refusal.contains("the Spring bean 'service'") && refusal.contains("WorkerLocal"), refusal);
                nodes.node("a").kill();
                assertEquals("2", service.ask("POST", "/count/x"));
                assertEquals("144", service.ask("GET", "/square/12"));
            }
            try (SpringService service = deploy(project, "return ++count;", "return count += 10;")) {
                assertEquals("12", service.ask("POST", "/count/x"));
                nodes.node("head").kill();
                assertEquals("{\"status\":\"DOWN\"}", service.ask("GET", "/actuator/health"));
                nodes.node("head").restart();
                TestCluster.await(
                        "it is healthy",
                        () -> service.ask("GET", "/actuator/health").contains("UP"));
                assertEquals("22", service.ask("POST", "/count/x"));
            }
        }
    }
}
