package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.stream.Stream;

record DryRun(int code, List<String> ranks, String complaint) {
    static DryRun of(List<String> options) throws IOException {
        StringWriter err = new StringWriter();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        PrintStream before = System.out;
        System.setOut(new PrintStream(out, true, UTF_8));
        try {
            int code = Main.execute(
                    Main.commandLine().setErr(new PrintWriter(err)),
                    Stream.of(List.of("exec", "--dry-run", "--json"), options, List.of("program", "-n", "its own"))
                            .flatMap(List::stream)
                            .toArray(String[]::new));
            return new DryRun(
                    code,
                    new ObjectMapper()
                            .readTree(out.toByteArray())
                            .path("ranks")
                            .valueStream()
                            .map(JsonNode::asText)
                            .toList(),
                    err.toString());
        } finally {
            System.setOut(before);
        }
    }
}
