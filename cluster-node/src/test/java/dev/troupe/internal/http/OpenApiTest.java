package dev.troupe.internal.http;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.internal.listing.EntityListing;
import dev.troupe.internal.listing.ExperimentListing;
import dev.troupe.internal.listing.GroupListing;
import dev.troupe.internal.listing.JobListing;
import dev.troupe.internal.listing.Listing;
import dev.troupe.internal.listing.LoadHistory;
import dev.troupe.internal.listing.NodeListing;
import dev.troupe.internal.listing.ObjectListing;
import dev.troupe.internal.listing.Status;
import dev.troupe.internal.listing.Timeline;
import dev.troupe.internal.listing.WorkListing;
import dev.troupe.internal.wire.NodeUse;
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

        assertEquals(
                new Routes(
                                new ReadRoutes(""),
                                new StackRoutes("", null),
                                new WriteRoutes("", null, null, null),
                                null,
                                null)
                        .signatures(),
                described);
    }

    @Test
    void eachSchemaHasTheFieldsOfItsRecord() throws IOException {
        Map<String, Class<?>> records = Map.ofEntries(
                Map.entry("Status", Status.class),
                Map.entry("Node", Status.Node.class),
                Map.entry("Use", NodeListing.Use.class),
                Map.entry("WorkerUse", NodeListing.WorkerUse.class),
                Map.entry("MachineUse", NodeUse.Machine.class),
                Map.entry("DiskUse", NodeUse.Disk.class),
                Map.entry("GpuUse", NodeUse.Gpu.class),
                Map.entry("Stack", StackRoutes.Stack.class),
                Map.entry("Profile", StackRoutes.Profile.class),
                Map.entry("Method", StackRoutes.Method.class),
                Map.entry("Obligation", Status.Obligation.class),
                Map.entry("Pending", Status.Pending.class),
                Map.entry("Job", JobListing.Item.class),
                Map.entry("TaskCounts", JobListing.Tasks.class),
                Map.entry("JobDetail", JobListing.Detail.class),
                Map.entry("Failure", JobListing.Fault.class),
                Map.entry("Log", ReadRoutes.Log.class),
                Map.entry("Timeline", Timeline.class),
                Map.entry("Extent", Timeline.Extent.class),
                Map.entry("Work", WorkListing.Item.class),
                Map.entry("Kind", EntityListing.Item.class),
                Map.entry("Object", ObjectListing.Item.class),
                Map.entry("Copy", ObjectListing.Copy.class),
                Map.entry("Store", Listing.Store.class),
                Map.entry("Group", GroupListing.Item.class),
                Map.entry("Bundle", GroupListing.Part.class),
                Map.entry("Experiment", ExperimentListing.Item.class),
                Map.entry("Trial", ExperimentListing.Trial.class),
                Map.entry("Event", LoadHistory.Item.class),
                Map.entry("Sample", LoadHistory.Sample.class));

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
