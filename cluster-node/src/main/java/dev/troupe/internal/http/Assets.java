package dev.troupe.internal.http;

import java.io.IOException;
import org.apache.pekko.http.javadsl.model.HttpResponse;

final class Assets {
    private Assets() {}

    static HttpResponse named(String name) throws IOException {
        if (!name.matches("[\\w-]+(\\.[\\w-]+)+")) {
            throw new HttpStatusException(404, "there is no such file");
        }
        return Responses.resource((name.startsWith("uPlot.")
                        ? "META-INF/resources/webjars/uplot/1.6.30/dist/"
                        : Routes.ASSETS + "dashboard/")
                + name);
    }
}
