package dev.troupe.internal.grpc;

import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.TextFormat;
import io.grpc.Status;
import org.apache.pekko.grpc.GrpcServiceException;

/** The messages of gRPC's health service. They are described here, since the build has no protoc. */
final class Health {
    static final String SERVICE = "grpc.health.v1.Health";

    private static final String SCHEMA = """
            name: "grpc/health/v1/health.proto" package: "grpc.health.v1" syntax: "proto3"
            message_type {
              name: "HealthCheckRequest"
              field { name: "service" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING }
            }
            message_type {
              name: "HealthCheckResponse"
              field {
                name: "status" number: 1 label: LABEL_OPTIONAL type: TYPE_ENUM
                type_name: ".grpc.health.v1.HealthCheckResponse.ServingStatus"
              }
              enum_type {
                name: "ServingStatus"
                value { name: "UNKNOWN" number: 0 }
                value { name: "SERVING" number: 1 }
                value { name: "NOT_SERVING" number: 2 }
                value { name: "SERVICE_UNKNOWN" number: 3 }
              }
            }
            service {
              name: "Health"
              method {
                name: "Check"
                input_type: ".grpc.health.v1.HealthCheckRequest" output_type: ".grpc.health.v1.HealthCheckResponse"
              }
              method {
                name: "Watch" server_streaming: true
                input_type: ".grpc.health.v1.HealthCheckRequest" output_type: ".grpc.health.v1.HealthCheckResponse"
              }
            }
            """;

    static final FileDescriptor FILE = describe(SCHEMA);
    private static final Descriptor REQUEST = FILE.findMessageTypeByName("HealthCheckRequest");
    private static final Descriptor RESPONSE = FILE.findMessageTypeByName("HealthCheckResponse");

    enum State {
        SERVING,
        NOT_SERVING,
        SERVICE_UNKNOWN
    }

    private Health() {}

    /** Makes a descriptor from its text form. */
    static FileDescriptor describe(String text) {
        try {
            return FileDescriptor.buildFrom(TextFormat.parse(text, FileDescriptorProto.class), new FileDescriptor[0]);
        } catch (TextFormat.ParseException | DescriptorValidationException e) {
            throw new IllegalStateException(e);
        }
    }

    static String serviceIn(byte[] request) {
        try {
            return (String) DynamicMessage.parseFrom(REQUEST, request).getField(REQUEST.findFieldByName("service"));
        } catch (InvalidProtocolBufferException e) {
            throw new GrpcServiceException(
                    Status.INVALID_ARGUMENT.withDescription("this is no HealthCheckRequest: " + e.getMessage()));
        }
    }

    static byte[] response(State state) {
        FieldDescriptor status = RESPONSE.findFieldByName("status");
        return DynamicMessage.newBuilder(RESPONSE)
                .setField(status, status.getEnumType().findValueByName(state.name()))
                .build()
                .toByteArray();
    }
}
