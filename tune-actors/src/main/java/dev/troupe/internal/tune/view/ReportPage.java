package dev.troupe.internal.tune.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.home.AtomicFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;

/** Writes a page that needs no other file: the experiment as data, and a script that draws it. */
public final class ReportPage {
    private static final String BEFORE_STYLE = """
            <!doctype html>
            <html lang="en">
            <head>
            <meta charset="utf-8">
            <meta http-equiv="Content-Security-Policy"
                  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <title>Experiment</title>
            <style>
            """;
    private static final String BEFORE_DATA = """
            </style>
            </head>
            <body>
            <main><noscript>This report is drawn by a script. The trials are also in results.csv.</noscript></main>
            <script>
            "use strict";
            const data =
            """;

    private ReportPage() {}

    /** Replaces the file atomically. Its size is bounded: of a large experiment it shows a part, and says so. */
    public static void write(Path file, Overview overview) throws IOException {
        ByteArrayOutputStream page = new ByteArrayOutputStream();
        page.writeBytes(BEFORE_STYLE.getBytes(UTF_8));
        page.writeBytes(resource("report.css"));
        page.writeBytes(BEFORE_DATA.getBytes(UTF_8));
        // With no '<' in it, the data cannot end its element. The script sets users' text only as text nodes.
        page.writeBytes(ReportData.of(overview).replace("<", "\\u003c").getBytes(UTF_8));
        page.writeBytes(";\n".getBytes(UTF_8));
        page.writeBytes(resource("charts.js"));
        page.writeBytes(resource("report.js"));
        page.writeBytes("</script>\n</body>\n</html>\n".getBytes(UTF_8));
        AtomicFile.replace(file, page.toByteArray());
    }

    private static byte[] resource(String name) throws IOException {
        // Asking the class would search all of the JDK's modules first.
        String path = ReportPage.class.getPackageName().replace('.', '/') + "/" + name;
        try (InputStream content = ReportPage.class.getModule().getResourceAsStream(path)) {
            if (content == null) {
                throw new IOException("the report's " + name + " is missing from the class path");
            }
            return content.readAllBytes();
        }
    }
}
