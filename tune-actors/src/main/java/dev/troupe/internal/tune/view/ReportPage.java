package dev.troupe.internal.tune.view;

import java.io.IOException;
import java.nio.file.Path;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.InputStream;

/** Writes a page that needs no other file: the experiment as data, and a script that draws it. */
public final class ReportPage {
    private ReportPage() {}

    /** Replaces the file atomically. Its size is bounded: of a large experiment it shows a part, and says so. */
    public static void write(Path file, Overview overview) throws IOException {
        // With no '<' in it, the data cannot end its element. The script sets users' text only as text nodes.
        String data = ReportData.of(overview).replace("<", "\\u003c");
        Formats.replace(
                file,
                resource("report.html")
                        .replace("/*style*/", resource("report.css"))
                        .replace("/*script*/", resource("charts.js") + resource("report.js"))
                        .replace("/*data*/", data));
    }

    private static String resource(String name) throws IOException {
        try (InputStream content = ReportPage.class.getResourceAsStream(name)) {
            if (content == null) {
                throw new IOException("the report's " + name + " is missing from the class path");
            }
            return new String(content.readAllBytes(), UTF_8);
        }
    }
}
