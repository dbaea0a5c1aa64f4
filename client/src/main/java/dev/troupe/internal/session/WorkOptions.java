package dev.troupe.internal.session;

import dev.troupe.Resources;
import dev.troupe.WorkBuilder;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Profile;
import dev.troupe.internal.wire.Shape;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The options that task and actor builders share. */
abstract class WorkOptions<B extends WorkBuilder<B>> implements WorkBuilder<B>, Handle {
    final Session session;
    final Shape shape;
    final @Nullable String name;

    WorkOptions(Session session, Shape shape, @Nullable String name) {
        this.session = session;
        this.shape = shape;
        this.name = name;
    }

    abstract B with(Shape newShape, @Nullable String newName);

    static boolean isName(String text) {
        return !text.isBlank() && text.length() <= 128 && text.chars().noneMatch(Character::isISOControl);
    }

    static int atLeast(int least, String option, int value) {
        if (value < least) {
            throw new IllegalArgumentException(option + " must be at least " + least + ", but is " + value);
        }
        return value;
    }

    @Override
    public final B cpus(double amount) {
        return resource(Amounts.CPU, amount);
    }

    @Override
    public final B resource(String resource, double amount) {
        return resources(Resources.none().with(resource, amount));
    }

    @Override
    public final B resources(Resources resources) {
        Map<String, Long> units = new TreeMap<>(shape.resources().units());
        units.keySet().removeAll(resources.names());
        units.putAll(Amounts.of(resources).units());
        return with(new Shape(new Amounts(units), shape.actor(), shape.profile()), name);
    }

    @Override
    public final B isolated() {
        return with(shape.asIsolated(), name);
    }

    @Override
    public final B env(String key, String value) {
        if (key.isEmpty() || key.contains("=") || key.contains("\0") || value.contains("\0")) {
            throw new IllegalArgumentException(
                    "'" + key + "' cannot be set: a variable needs a name with no '=', and no NUL anywhere");
        }
        Map<String, String> env = new TreeMap<>(shape.profile().env());
        env.put(key, value);
        return withProfile(new Profile(true, env, shape.profile().jvmOptions()));
    }

    @Override
    public final B jvmOptions(String... options) {
        return withProfile(shape.profile().withJvmOptions(List.of(options)).asIsolated());
    }

    private B withProfile(Profile profile) {
        return with(new Shape(shape.resources(), shape.actor(), profile), name);
    }

    @Override
    public final B named(String newName) {
        if (!isName(newName)) {
            throw new IllegalArgumentException("a name needs 1 to 128 printable characters, but is '" + newName + "'");
        }
        return with(shape, newName);
    }
}
