package dev.troupe.internal.http;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.internal.listing.Course;
import dev.troupe.internal.listing.Experiments;
import dev.troupe.internal.listing.Groups;
import dev.troupe.internal.listing.Jobs;
import dev.troupe.internal.listing.Listing;
import dev.troupe.internal.listing.Status;
import dev.troupe.internal.listing.Timeline;
import dev.troupe.internal.listing.Values;
import dev.troupe.internal.listing.Works;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OpenApiTest {
    private static JsonNode file() throws IOException {
        return new ObjectMapper()
                .readTree(OpenApiTest.class.getResource("openapi.json").openStream());
    }

    @Test
    void theFileHasExactlyTheRoutesAndTheirParameters() throws IOException {
        JsonNode file = file();
        Set<Routes.Signature> described = new HashSet<>();
        for (var path : file.get("paths").properties()) {
            for (var method : path.getValue().properties()) {
                List<String> parameters = method.getValue()
                        .path("parameters")
                        .valueStream()
                        .map(each -> each.has("$ref")
                                ? file.at(each.get("$ref").asText().substring(1))
                                : each)
                        .filter(each -> each.get("in").asText().equals("query"))
                        .map(each -> each.get("name").asText())
                        .toList();
                described.add(
                        new Routes.Signature(method.getKey().toUpperCase(Locale.ROOT), path.getKey(), parameters));
            }
        }

        assertEquals(new Routes(new Reads(""), new Orders("", null, null, null), null, null).signatures(), described);
    }

    @Test
    void eachSchemaHasTheFieldsOfItsRecord() throws IOException {
        Map<String, Class<?>> records = Map.ofEntries(
                Map.entry("Status", Status.class),
                Map.entry("Node", Status.Node.class),
                Map.entry("Obligation", Status.Obligation.class),
                Map.entry("Pending", Status.Pending.class),
                Map.entry("Job", Jobs.Item.class),
                Map.entry("TaskCounts", Jobs.Tasks.class),
                Map.entry("JobDetail", Jobs.Detail.class),
                Map.entry("Failure", Jobs.Fault.class),
                Map.entry("Log", Reads.Log.class),
                Map.entry("Timeline", Timeline.class),
                Map.entry("Extent", Timeline.Extent.class),
                Map.entry("Work", Works.Item.class),
                Map.entry("Object", Values.Item.class),
                Map.entry("Copy", Values.Copy.class),
                Map.entry("Store", Listing.Store.class),
                Map.entry("Group", Groups.Item.class),
                Map.entry("Bundle", Groups.Part.class),
                Map.entry("Experiment", Experiments.Item.class),
                Map.entry("Trial", Experiments.Trial.class),
                Map.entry("Event", Course.Item.class),
                Map.entry("Sample", Course.Sample.class));

        for (var schema : file().at("/components/schemas").properties()) {
            List<String> fields = schema.getKey().equals("Error")
                    ? List.of("error")
                    : Stream.of(records.get(schema.getKey()).getRecordComponents())
                            .map(RecordComponent::getName)
                            .toList();
            assertEquals(
                    fields,
                    schema.getValue()
                            .get("properties")
                            .propertyStream()
                            .map(Map.Entry::getKey)
                            .toList(),
                    schema.getKey());
        }
    }
}
