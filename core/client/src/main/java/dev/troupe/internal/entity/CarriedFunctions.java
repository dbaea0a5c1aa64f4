package dev.troupe.internal.entity;

import dev.troupe.SerializationException;
import dev.troupe.internal.codec.CallerVersion;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.redeploy.Callers;
import dev.troupe.internal.wire.EntityCall;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * Lets an entity pass on a function that is not of its host's code, such as a lambda of a caller from before a redeploy. Such a
 * function travels, and is stored, as {@link #TAG}, the length of a jar of the caller's classes, that jar, and its own encoding.
 */
public final class CarriedFunctions {
    /** No encoding of a value begins with it. */
    private static final byte TAG = 127;

    private final Callers callers;
    private final ValueCodec hosts;
    private final Map<String, Version> versions = new HashMap<>();

    private record Version(ValueCodec codec, ClassLoader loader) {}

    private final Supplier<Path> scratch;

    /** A function's bytes, with the codec that reads them and the loader that its code should see. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Opened(byte[] function, ValueCodec codec, ClassLoader loader) {}

    public CarriedFunctions(Callers callers, ValueCodec hosts, Supplier<Path> scratch) {
        this.hosts = hosts;
        this.scratch = scratch;
        this.callers = callers;
    }

    static boolean carries(byte[] function) {
        return function.length > 0 && function[0] == TAG;
    }

    static byte[] pack(CallerVersion version, byte[] function) {
        byte[] jar = version.usedClasses();
        if (jar.length + function.length > EntityCall.MOST_BYTES) {
            throw new SerializationException(
                    "a call to an entity may have " + (EntityCall.MOST_BYTES >> 20)
                            + " MiB, but this one needs " + jar.length
                            + " bytes of its caller's classes, as the entities have other code; make it from a method of the entity's class");
        }
        return ByteBuffer.allocate(1 + Integer.BYTES + jar.length + function.length)
                .put(TAG)
                .putInt(jar.length)
                .put(jar)
                .put(function)
                .array();
    }

    Opened open(byte[] function, CallingJob caller) throws IOException {

        if (!carries(function)) {
            return new Opened(function, caller.session().values().codec(), caller.loader());
        }
        ByteBuffer bytes = ByteBuffer.wrap(function, 1, function.length - 1);
        byte[] jar = new byte[bytes.getInt()];
        bytes.get(jar);
        Version version = versionOf(jar);
        return new Opened(
                Arrays.copyOfRange(function, bytes.position(), function.length), version.codec, version.loader);
    }

    private synchronized Version versionOf(byte[] jar) throws IOException {
        String digest = HexFormat.of().formatHex(Sha256.start().digest(jar));
        Version version = versions.get(digest);
        if (version == null) {
            Path file = Files.createDirectories(scratch.get()).resolve(digest + ".jar");
            Callers.Loaders loaders = callers.enter(List.of(Files.write(file, jar)));
            version = new Version(hosts.withClasses(loaders.forValues()), loaders.context());
            versions.put(digest, version);
        }
        return version;
    }
}
