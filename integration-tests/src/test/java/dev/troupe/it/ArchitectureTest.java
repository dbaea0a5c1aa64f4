package dev.troupe.it;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.troupe.internal.code.ClassPaths;
import dev.troupe.internal.code.PackedCode;
import dev.troupe.internal.code.SystemLoader;
import dev.troupe.internal.codec.View;
import dev.troupe.internal.tune.view.Overview;
import java.io.ByteArrayOutputStream;
import java.io.ObjectInput;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static JavaClasses product;

    private static final Set<String> RUNTIME =
            Set.of("api", "client", "placement", "object-store", "autoscaler-actor", "cluster-node", "tune-actors");

    /** The modules that each module may use beside itself, directly or through another. */
    private static final Map<String, Set<String>> ARROWS = Map.ofEntries(
            Map.entry("pekko", Set.of("api")),
            Map.entry("api", Set.of()),
            Map.entry("client", Set.of("api")),
            Map.entry("placement", Set.of("api", "client")),
            Map.entry("object-store", Set.of("api", "client")),
            Map.entry("autoscaler-actor", Set.of("api", "client", "placement")),
            Map.entry("kubernetes-provider", Set.of("api", "client", "placement", "autoscaler-actor")),
            Map.entry("cluster-node", Set.of("api", "client", "placement", "object-store", "autoscaler-actor")),
            Map.entry(
                    "tune-actors",
                    Set.of("api", "client", "placement", "object-store", "autoscaler-actor", "cluster-node")),
            Map.entry("testkit", RUNTIME),
            Map.entry("cli", RUNTIME));

    private static final String[] CORES = Stream.of(
                    "channel",
                    "gang",
                    "job",
                    "ledger..",
                    "records",
                    "tune.core",
                    "tune.trial",
                    "node.core",
                    "store.core",
                    "worker.core",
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

    @Test
    void modulesFollowTheArrows() {
        ARROWS.forEach((module, allowed) -> {
            Set<String> forbidden = new HashSet<>(ARROWS.keySet());
            forbidden.removeAll(allowed);
            forbidden.remove(module);
            noClasses()
                    .that(inModules(Set.of(module)))
                    .should()
                    .dependOnClassesThat(
                            inModules(forbidden).and(JavaClass.Predicates.resideInAPackage("dev.troupe..")))
                    .check(product);
        });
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
                .that(inModules(Set.of("client")))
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
                .that(inModules(Set.of("placement", "object-store", "autoscaler-actor", "cluster-node"))
                        .or(JavaClass.Predicates.resideInAnyPackage(CORES))
                        .or(JavaClass.Predicates.resideInAnyPackage(
                                "dev.troupe.internal.wire", "dev.troupe.internal.link", "dev.troupe.internal.blob")))
                // It names Kryo only to put its jar on a worker's class path.
                .and()
                .doNotHaveSimpleName("WorkerCommand")
                .should()
                .dependOnClassesThat(JavaClass.Predicates.resideInAnyPackage(
                                "dev.troupe.internal.codec",
                                "dev.troupe.internal.code",
                                "dev.troupe.internal.session",
                                "com.esotericsoftware.kryo.kryo5")
                        // A view only holds bytes, and the others list and hash files without loading them.
                        .and(DescribedPredicate.not(JavaClass.Predicates.belongToAnyOf(
                                View.class, ClassPaths.class, PackedCode.class, SystemLoader.class)))
                        .or(JavaClass.Predicates.assignableTo(ObjectInput.class)))
                .check(product);
    }
}
