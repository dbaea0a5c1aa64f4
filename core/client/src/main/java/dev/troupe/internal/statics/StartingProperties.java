package dev.troupe.internal.statics;

import dev.troupe.SerializationException;
import dev.troupe.internal.wire.JvmProfile;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The system properties with which this worker was started. */
public final class StartingProperties {
    private static volatile JvmProfile profile = JvmProfile.SHARED;

    private StartingProperties() {}

    public static void note(JvmProfile given) {
        profile = given;
    }

    /** Returns the value that its submitter had then. */
    public static @Nullable String inherited(String name) {
        return profile.inheritedProperties().get(name);
    }

    /** Returns whether its own options set a property, which then is not its submitter's. */
    public static boolean isSetByOption(String name) {
        return profile.sets(name);
    }

    /** Throws unless a call from another job would read the value that its caller has. */
    static void check(String name, @Nullable Object callers) {
        if (!isSetByOption(name)
                && !Objects.equals(callers, inherited(name))
                && !Objects.equals(callers, System.getProperty(name))) {
            throw new SerializationException("the call reads the system property " + name
                    + ", which its driver has changed, but a detached actor or an entity keeps those that it was made with;"
                    + " set it before that, or pass the value in the call");
        }
    }
}
