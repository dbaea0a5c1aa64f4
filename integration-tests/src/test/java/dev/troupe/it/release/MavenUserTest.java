package dev.troupe.it.release;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Installs a fresh copy of the sources, and uses it from {@code examples/maven}. */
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
}
