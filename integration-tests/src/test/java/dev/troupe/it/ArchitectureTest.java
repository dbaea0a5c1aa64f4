package dev.troupe.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.junit.jupiter.api.Assertions.assertEquals;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.tune.view.Overview;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInput;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static JavaClasses product;

    /** Each module, by the last part of its path, with those that it builds on. It may use theirs too. */
    private static final Map<String, Set<String>> ARROWS = Map.ofEntries(
            Map.entry("api", Set.of()),
            Map.entry("pekko", Set.of("api")),
            Map.entry("protocol", Set.of("api")),
            Map.entry("job", Set.of("protocol")),
            Map.entry("placement", Set.of("protocol")),
            Map.entry("platform", Set.of("protocol")),
            Map.entry("codec", Set.of("platform")),
            Map.entry("client", Set.of("job", "codec")),
            Map.entry("programs", Set.of("client")),
            Map.entry("object-store", Set.of("platform")),
            Map.entry("autoscaler-actor", Set.of("platform")),
            Map.entry("ssh", Set.of("platform")),
            Map.entry("kubernetes", Set.of("platform")),
            Map.entry("s3", Set.of("platform")),
            Map.entry("batch", Set.of("autoscaler-actor")),
            Map.entry("aws", Set.of("autoscaler-actor")),
            Map.entry("cluster-node", Set.of("job", "placement", "object-store", "autoscaler-actor")),
            Map.entry("tune-actors", Set.of("cluster-node", "programs")),
            Map.entry("testkit", Set.of("tune-actors")),
            Map.entry("cli", Set.of("tune-actors", "ssh")));

    private static final String[] CORES = Stream.of(
                    "channel",
                    "gang",
                    "job",
                    "results",
                    "ledger..",
                    "records",
                    "tune.core",
                    "tune.trial",
                    "cluster.core",
                    "node.core",
                    "store.core",
                    "worker.core",
                    "entity.core",
                    "session.core",
                    "autoscaler.core",
                    "autoscaler.plan")
            .map(name -> "dev.troupe.internal." + name)
            .toArray(String[]::new);

    @BeforeAll
    static void read() {
        product = new ClassFileImporter()
                .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
                // The command's jar brings second copies of the modules, which would hide the first.
                .withImportOption(location -> !location.contains("/target/lib/"))
                .importPackages("dev.troupe");
    }

    /** Its five million objects would slow every collection in the tests that follow, and stores wait on those. */
    @AfterAll
    static void forget() {
        product = null;
    }

    private static DescribedPredicate<JavaClass> inModules(Set<String> modules) {
        return DescribedPredicate.describe(
                "are in " + modules,
                type -> type.getSource()
                        .map(source -> source.getUri().toString())
                        .filter(uri -> modules.stream().anyMatch(module -> uri.contains("/" + module + "/target/")))
                        .isPresent());
    }

    private static Stream<String> withAllBeneath(String module) {
        return Stream.concat(Stream.of(module), ARROWS.get(module).stream().flatMap(ArchitectureTest::withAllBeneath));
    }

    @Test
    void modulesFollowTheArrows() {
        for (String module : ARROWS.keySet()) {
            Set<String> forbidden = new HashSet<>(ARROWS.keySet());
            withAllBeneath(module).forEach(forbidden::remove);
            noClasses()
                    .that(inModules(Set.of(module)))
                    .should()
                    .dependOnClassesThat(JavaClass.Predicates.resideInAPackage("dev.troupe..")
                            .and(inModules(forbidden)))
                    .check(product);
        }
    }

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.(**)").should().beFreeOfCycles().check(product);
    }

    @Test
    void noTwoClassesHaveOneName() {
        assertEquals(
                List.of(),
                product.stream()
                        .filter(type ->
                                type.isTopLevelClass() && !type.getName().endsWith("package-info"))
                        // These are generated, and named as other languages know them.
                        .filter(type -> !type.getPackageName().equals("dev.troupe.internal.v1"))
                        .collect(Collectors.groupingBy(JavaClass::getSimpleName))
                        .values()
                        .stream()
                        .filter(types -> types.size() > 1)
                        .toList());
    }

    @Test
    void theApiNeedsOnlyTheJdk() {
        classes()
                .that(inModules(Set.of("api")))
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("java..", "dev.troupe..", "org.jspecify..")
                .check(product);
    }

    @Test
    void whatRunsBesideUsersCodeHasNoPekko() {
        noClasses()
                .that(inModules(withAllBeneath("programs").collect(Collectors.toSet())))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.pekko..", "scala..")
                .check(product);
    }

    @Test
    void onlyTheDocumentedPackagesArePublic() {
        classes()
                .should()
                .resideInAnyPackage(
                        "dev.troupe",
                        "dev.troupe.pekko",
                        "dev.troupe.provider",
                        "dev.troupe.tune",
                        "dev.troupe.testkit",
                        "dev.troupe.internal..")
                .check(product);
    }

    @Test
    void coresUseNoPekkoNoThreadsAndNoInputOrOutput() {
        classes()
                .that()
                .resideInAnyPackage(CORES)
                .should()
                .onlyDependOnClassesThat(JavaClass.Predicates.resideInAnyPackage(CORES)
                        .or(JavaClass.Predicates.resideInAnyPackage(
                                "dev.troupe",
                                "dev.troupe.internal.wire",
                                "dev.troupe.tune",
                                "dev.troupe.internal.tune.search",
                                "org.jspecify..",
                                "java.lang",
                                "java.lang.invoke",
                                "java.lang.runtime",
                                "java.math",
                                "java.util",
                                "java.util.function",
                                "java.util.random",
                                "java.util.stream"))
                        .or(JavaClass.Predicates.equivalentTo(ByteArrayOutputStream.class))
                        .or(JavaClass.Predicates.equivalentTo(Duration.class))
                        .or(JavaClass.Predicates.belongToAnyOf(Overview.class)
                                .onResultOf(JavaClass::getBaseComponentType))
                        .or(DescribedPredicate.describe(
                                "are primitive",
                                type -> type.getBaseComponentType().isPrimitive())))
                .check(product);
    }

    @Test
    void coresReadNoClockAndDrawNoRandomNumbersOfTheirOwn() {
        noClasses()
                .that()
                .resideInAnyPackage(CORES)
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(
                        System.class, Thread.class, Runtime.class, Random.class, UUID.class, java.util.Date.class)
                .orShould()
                .callMethod(Math.class, "random")
                .orShould()
                .callConstructor(SplittableRandom.class)
                .check(product);
    }

    @Test
    void nothingThatRunsInANodeCanDeserializeUsersBytes() {
        noClasses()
                .that(inModules(withAllBeneath("cluster-node").collect(Collectors.toSet())))
                .and()
                .resideOutsideOfPackage(UserLoader.class.getPackageName())
                .should()
                .dependOnClassesThat(JavaClass.Predicates.assignableTo(ObjectInput.class)
                        .or(JavaClass.Predicates.equivalentTo(UserLoader.class))
                        .or(JavaClass.Predicates.resideInAPackage("com.esotericsoftware.kryo.kryo5")))
                .check(product);
    }
}
