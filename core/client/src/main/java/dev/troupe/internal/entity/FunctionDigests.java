package dev.troupe.internal.entity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.troupe.SerializationException;
import dev.troupe.internal.cache.CodeDigests;
import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.codec.Fingerprint;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.entity.core.ShardRecord;
import dev.troupe.internal.session.HandlePrints;
import dev.troupe.internal.statics.WithStatics;
import java.lang.invoke.SerializedLambda;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Digests the bodies of a function's lambdas. A stored call may run only under code in which they are the same. */
final class FunctionDigests {
    private final ValueCodec codec;
    private final CodeDigests code;
    private final Map<String, String> bodies = new HashMap<>();

    FunctionDigests(ValueCodec codec, List<Path> classPath) {
        this.codec = codec;
        code = new CodeDigests(classPath);
    }

    /** Returns an empty text for a function that this code does not have, such as a caller's edited one. */
    String of(@Nullable Object function) {
        try {
            MessageDigest sha = Sha256.start();
            codec.fingerprintOf(function, new HandlePrints()).lambdas().stream()
                    .map(this::bodyOf)
                    .sorted()
                    .forEach(body -> sha.update(body.getBytes(UTF_8)));
            return HexFormat.of().formatHex(sha.digest(), 0, 16);
        } catch (SerializationException _) {
            return "";
        }
    }

    /** Returns whether all of a function's code is the host's own, so that any host with that code can read it. */
    boolean isOwn(Object function) {
        try {
            Fingerprint parts = codec.fingerprintOf(function, new HandlePrints());
            return Stream.concat(
                            parts.classes().stream()
                                    .filter(type -> type.getClassLoader() instanceof UserLoader && !type.isArray())
                                    .map(type -> type.getName().replace('.', '/')),
                            parts.lambdas().stream()
                                    .map(SerializedLambda::getCapturingClass)
                                    .filter(name -> !name.startsWith("java/")))
                    .allMatch(this::has);
        } catch (SerializationException _) {
            return false;
        }
    }

    private synchronized boolean has(String internalName) {
        return code.has(internalName);
    }

    private synchronized String bodyOf(SerializedLambda lambda) {
        return bodies.computeIfAbsent(
                lambda.getImplClass() + "." + lambda.getImplMethodName() + lambda.getImplMethodSignature(),
                _ -> code.entryOf(lambda).body);
    }

    boolean canRun(ShardRecord.Unfinished left) {
        try {
            byte[] function = left.call().function();
            return function.length == 0
                    || CarriedFunctions.carries(function)
                    || (!left.code().isEmpty()
                            && left.code().equals(of(WithStatics.functionOf(requireNonNull(codec.decode(function))))));
        } catch (SerializationException _) {
            return false;
        }
    }
}
