package dev.troupe.it.release;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.troupe.internal.cli.Main;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** Holds the public classes and flags to {@code public-surface.txt}. {@code OpenApiTest} does the same for routes. */
class PublicSurfaceTest {
    @Test
    void nothingPublicGoesAndNothingBecomesPublicUnlisted() throws Exception {
        List<String> found = Stream.concat(signatures(), flags(command()))
                .distinct()
                .sorted()
                .toList();
        Files.write(Path.of("target/public-surface.txt"), found);
        List<String> listed = Files.readAllLines(Commands.CHECKOUT.resolve("integration-tests/public-surface.txt"));

        assertEquals(List.of(), missing(listed, found), "these are gone, which breaks users' programs");
        assertEquals(
                List.of(),
                missing(found, listed),
                "if these are to stay for good, copy target/public-surface.txt over the listing");
    }

    private static List<String> missing(List<String> lines, List<String> from) {
        return lines.stream().filter(line -> !from.contains(line)).toList();
    }

    private static Stream<String> signatures() {
        return new ClassFileImporter()
                        .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
                        .withImportOption(location -> !location.contains("/dev/troupe/internal/"))
                        .importPackages("dev.troupe")
                        .stream()
                        .<Class<?>>map(JavaClass::reflect)
                        .filter(PublicSurfaceTest::isVisible)
                        .flatMap(PublicSurfaceTest::signaturesOf);
    }

    private static boolean isVisible(Class<?> type) {
        return type == null || (isVisible(type.getModifiers()) && isVisible(type.getEnclosingClass()));
    }

    private static boolean isVisible(int modifiers) {
        return Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers);
    }

    private static Stream<String> signaturesOf(Class<?> type) {
        Stream<String> supertypes = Stream.concat(
                        Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .filter(parent -> !parent.equals(Object.class))
                .map(parent -> "extends " + parent.getTypeName());
        Stream<String> members = Stream.<Member[]>of(
                        type.getDeclaredConstructors(), type.getDeclaredMethods(), type.getDeclaredFields())
                .flatMap(Stream::of)
                .filter(member -> isVisible(member.getModifiers()) && !member.isSynthetic())
                .map(member ->
                        member instanceof Executable code ? code.toGenericString() : ((Field) member).toGenericString())
                .map(line -> line.replace(" " + type.getName() + ".", " ").replace("synchronized ", ""));
        return Stream.of(Stream.of(type.toGenericString()), supertypes, members)
                .flatMap(lines -> lines)
                .map(line -> type.getName() + ": "
                        + line.replaceAll("(java\\.lang|java\\.util|dev\\.troupe)\\.(?=[A-Z])", ""));
    }

    private static CommandLine command() throws ReflectiveOperationException {
        Method make = Main.class.getDeclaredMethod("commandLine", String[].class);
        make.setAccessible(true);
        return (CommandLine) make.invoke(null, (Object) new String[0]);
    }

    private static Stream<String> flags(CommandLine command) {
        var spec = command.getCommandSpec();
        if (spec.usageMessage().hidden()) {
            return Stream.empty();
        }
        Stream<String> own = spec.options().stream()
                .filter(option -> !option.hidden() && !option.usageHelp() && !option.versionHelp())
                .flatMap(option -> Stream.of(option.names()))
                .map(flag -> spec.qualifiedName() + " " + flag);
        return Stream.concat(
                Stream.concat(Stream.of(spec.qualifiedName()), own),
                command.getSubcommands().values().stream().flatMap(PublicSurfaceTest::flags));
    }
}
