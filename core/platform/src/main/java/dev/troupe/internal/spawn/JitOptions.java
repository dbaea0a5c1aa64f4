package dev.troupe.internal.spawn;

import java.util.List;
import java.util.stream.Stream;

/** What Troupe's JVMs tell their JIT compiler. None of it changes how users' own code is compiled. */
public final class JitOptions {
    private static final String INTERNAL = "dev.troupe.internal.";

    /** The layers of a call's way. Inlined into each other, each would be compiled many times while a job warms up. */
    private static final List<String> COMPILED_APART = List.of(
            "sun.security.ssl.*::*",
            "com.sun.crypto.provider.*::*",
            "sun.nio.ch.SocketChannelImpl::*",
            "sun.nio.ch.SelectorImpl::*",
            INTERNAL + "link.*::*",
            INTERNAL + "channel.*::*",
            INTERNAL + "job.JobCore::*",
            INTERNAL + "job.Lease*::*",
            INTERNAL + "job.TaskLifecycle::*",
            INTERNAL + "job.ActorCalls::*",
            INTERNAL + "job.EntityCalls::*",
            INTERNAL + "entity.*::*",
            INTERNAL + "state.StateFormat::*",
            INTERNAL + "storage.*::*",
            INTERNAL + "driver.*::*",
            INTERNAL + "session.Session::*",
            INTERNAL + "worker.*::*",
            INTERNAL + "node.*::*",
            INTERNAL + "cluster.*::*");

    /**
     * For drivers, workers and nodes; {@code bin/troupe} has the same. Until the optimizing compiler has reached AES, it runs
     * without the processor's help, and takes most of a message's time.
     */
    public static final List<String> FOR_CALLS = Stream.concat(
                    Stream.of("quiet", "CompileThresholdScaling,com.sun.crypto.provider.*::*,0.05"),
                    COMPILED_APART.stream().map(methods -> "dontinline," + methods))
            .map(command -> "-XX:CompileCommand=" + command)
            .toList();

    private JitOptions() {}
}
