package dev.troupe.it.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ManualTest {
    private static final Pattern JAVA = Pattern.compile("(?ms)^```java\\n(.*?)^```");
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");

    private static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.walk(Commands.CHECKOUT.resolve("docs"))) {
            return Stream.concat(Stream.of("README.md", "CHANGELOG.md").map(Commands.CHECKOUT::resolve), docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .toList();
        }
    }

    /** A snippet is a program, or declarations, or statements. The last two may use what {@code context.txt} has. */
    @Test
    void everyJavaSnippetCompiles(@TempDir Path folder) throws IOException {
        String context = Files.readString(Path.of("src/test/resources/snippets/context.txt"));
        List<String> sources = new ArrayList<>();
        for (Path page : pages()) {
            for (MatchResult block :
                    JAVA.matcher(Files.readString(page)).results().toList()) {
                String code = block.group(1);
                String source = code.contains("void main(")
                        ? code
                        : context
                                + (code.matches("(?s)(class|record|sealed) .*")
                                        ? code + "void main() {}"
                                        : "void main() throws Exception {\n" + code + "}");
                String name = page.getFileName().toString().replaceAll("\\W", "_") + sources.size() + ".java";
                sources.add(Files.writeString(folder.resolve(name), source).toString());
            }
        }
        assertTrue(sources.size() > 10, sources::toString);
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        Stream<String> options = Stream.of("-proc:none", "-d", folder.toString());

        int code = ToolProvider.getSystemJavaCompiler()
                .run(
                        null,
                        errors,
                        errors,
                        Stream.concat(options, sources.stream()).toArray(String[]::new));

        assertEquals(0, code, () -> errors.toString(UTF_8));
    }

    @Test
    void everyLinkLeadsToAFileAndAHeading() throws IOException {
        List<String> broken = new ArrayList<>();
        for (Path page : pages()) {
            for (MatchResult link :
                    LINK.matcher(Files.readString(page)).results().toList()) {
                Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
                if (!Files.exists(target)
                        || (link.group(2) != null && !anchorsOf(target).contains(link.group(2)))) {
                    broken.add(Commands.CHECKOUT.relativize(page) + " " + link.group());
                }
            }
        }
        assertEquals(List.of(), broken);
    }

    @Test
    void theGuidesStayShort() throws IOException {
        long words = 0;
        for (Path page : pages()) {
            words += page.getParent().endsWith("docs") ? Files.readString(page).split("\\s+", -1).length : 0;
        }
        assertTrue(words < 20_000, words + " words; move details to docs/reference");
    }

    private static List<String> anchorsOf(Path page) throws IOException {
        return Files.readAllLines(page).stream()
                .filter(line -> line.startsWith("#"))
                .map(line -> line.replaceAll("[^\\w -]", "")
                        .strip()
                        .replace(' ', '-')
                        .toLowerCase(java.util.Locale.ROOT))
                .toList();
    }
}
