package dev.troupe.internal.http;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.internal.spi.Excerpt;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import org.apache.pekko.http.javadsl.model.ContentTypes;
import org.apache.pekko.http.javadsl.model.HttpResponse;

final class Responses {
    private static final ObjectMapper JSON = new ObjectMapper();

    private Responses() {}

    static String text(Object value) {
        try {
            return JSON.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    static HttpResponse json(int status, Object value) {
        return HttpResponse.create().withStatus(status).withEntity(ContentTypes.APPLICATION_JSON, text(value) + "\n");
    }

    static HttpResponse error(int status, String message) {
        return json(status, Map.of("error", Excerpt.within(message)));
    }

    static HttpResponse resource(String path) throws IOException {
        try (InputStream in = Responses.class.getClassLoader().getResourceAsStream(path)) {
            if (in == null) {
                throw new HttpStatusException(404, "there is no such file");
            }
            String type = switch (path.substring(path.lastIndexOf('.') + 1)) {
                case "html" -> "text/html; charset=UTF-8";
                case "css" -> "text/css; charset=UTF-8";
                case "js" -> "text/javascript; charset=UTF-8";
                case "svg" -> "image/svg+xml";
                case "json" -> "application/json";
                default -> "application/octet-stream";
            };
            return HttpResponse.create().withEntity(ContentTypes.parse(type), in.readAllBytes());
        }
    }
}
