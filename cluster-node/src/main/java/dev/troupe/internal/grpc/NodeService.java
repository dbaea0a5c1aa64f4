package dev.troupe.internal.grpc;

import dev.troupe.internal.wire.Wire;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.MethodDescriptor.MethodType;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.OptionalInt;

/** The gRPC service {@code troupe.Node}. Its messages are bytes: chunks of batches, or a description as JSON. */
final class NodeService {
    static final String SERVICE = "troupe.Node";
    static final String ATTACH = SERVICE + "/Attach";
    static final String DESCRIBE = SERVICE + "/Describe";

    /** Carries {@link Wire#VERSION} in every request and response. No release may rename it. */
    static final String VERSION_HEADER = "troupe-protocol";

    /** Marks the response that opens a link, since a refusal may begin with headers too. */
    static final Metadata.Key<String> ATTACHED = Metadata.Key.of("troupe-attached", Metadata.ASCII_STRING_MARSHALLER);

    private static final Metadata.Key<String> VERSION =
            Metadata.Key.of(VERSION_HEADER, Metadata.ASCII_STRING_MARSHALLER);

    private static final MethodDescriptor.Marshaller<byte[]> BYTES = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(byte[] value) {
            return new ByteArrayInputStream(value);
        }

        @Override
        public byte[] parse(InputStream stream) {
            try {
                return stream.readAllBytes();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    };

    private NodeService() {}

    static MethodDescriptor<byte[], byte[]> method(String name) {
        return MethodDescriptor.newBuilder(BYTES, BYTES)
                .setFullMethodName(name)
                .setType(name.equals(ATTACH) ? MethodType.BIDI_STREAMING : MethodType.UNARY)
                .build();
    }

    static Metadata headers(int version) {
        Metadata headers = new Metadata();
        headers.put(VERSION, Integer.toString(version));
        return headers;
    }

    /** Returns the version that a peer has declared; nothing if it is not Troupe. */
    static OptionalInt version(Metadata headers) {
        String text = headers.get(VERSION);
        return text != null && text.matches("[0-9]{1,9}")
                ? OptionalInt.of(Integer.parseInt(text))
                : OptionalInt.empty();
    }
}
