package dev.troupe.internal.tune.view;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReportPageTest {
    @TempDir
    Path temp;

    @Test
    void usersTextAddsNoMarkup() throws IOException {
        long plain = page(Samples.saying("plain")).chars().filter(c -> c == '<').count();

        assertEquals(
                plain,
                page(Samples.saying(Samples.MARKUP))
                        .chars()
                        .filter(c -> c == '<')
                        .count());
    }

    @Test
    void thePageStaysSmallAndKeepsTheBestTrial() throws IOException {
        for (Overview overview :
                List.of(Samples.search(30_000, 1), Samples.search(2, 60_000), Samples.saying("x".repeat(3_000_000)))) {
            String page = page(overview);

            assertTrue(page.length() < 2_000_000, page.length() + " characters");
            assertTrue(page.contains('"' + overview.best().orElseThrow().id() + '"'));
        }
    }

    private String page(Overview overview) throws IOException {
        ReportPage.write(temp.resolve("report.html"), overview);
        return Files.readString(temp.resolve("report.html"));
    }
}
