package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Bundle;
import dev.troupe.PlacementGroup;
import dev.troupe.Resources;
import dev.troupe.WorkBuilder;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.InheritedOptions;
import dev.troupe.internal.wire.Selector;
import dev.troupe.internal.wire.Shape;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

abstract class WorkOptions<B extends WorkBuilder<B>> implements WorkBuilder<B>, Handle {
    /** A JVM does not start with much less. */
    private static final long LEAST_MEMORY_BYTES = 16 << 20;

    final Session session;
    final WorkSettings workSettings;

    WorkOptions(Session session, WorkSettings workSettings) {
        this.session = session;
        this.workSettings = workSettings;
    }

    abstract B with(WorkSettings changed);

    private B with(Shape shape) {
        return with(workSettings.with(shape));
    }

    private B with(Constraints constraints) {
        return with(workSettings.shape().with(constraints));
    }

    private Constraints constraints() {
        return workSettings.shape().constraints();
    }

    /** Returns what the work that runs on this thread passes on, or null if there is nothing. */
    final @Nullable InheritedOptions inheritedOptions() {
        WorkContext parent = session.workContext();
        return parent == null ? null : parent.inheritedOptions();
    }

    /** Returns the settings as they hold for work that is submitted now, with the given defaults and inherited options. */
    final WorkSettings inEffect(JvmDefaults defaults, @Nullable InheritedOptions inheritedOptions) {
        WorkSettings local = workSettings.with(
                workSettings.shape().with(defaults.applyTo(workSettings.shape().profile())));
        return inheritedOptions == null ? local : local.inheriting(inheritedOptions);
    }

    static boolean isName(String text) {
        return !text.isBlank() && text.length() <= 128 && text.chars().noneMatch(Character::isISOControl);
    }

    static String checkName(String name) {
        if (!isName(name)) {
            throw new IllegalArgumentException(
                    "a name needs 1 to 128 printable characters, but is '" + Excerpt.of(name) + "'");
        }
        return name;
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
    public final B gpus(double amount) {
        return resource(Amounts.GPU, amount);
    }

    @Override
    public final B memory(long bytes) {
        return resource(Amounts.MEMORY, (double) bytes);
    }

    @Override
    public final B resource(String resource, double amount) {
        return resources(Resources.none().with(resource, amount));
    }

    @Override
    public final B resources(Resources resources) {
        double memory = resources.get(Amounts.MEMORY);
        if (memory > 0 && memory < LEAST_MEMORY_BYTES) {
            throw new IllegalArgumentException("memory is in bytes, and must be 0 or at least " + LEAST_MEMORY_BYTES
                    + ", but is " + (long) memory);
        }
        Amounts asked = Amounts.of(resources);
        asked.checkGpus();
        Map<String, Long> units = new TreeMap<>(workSettings.shape().resources().units());
        units.keySet().removeAll(resources.names());
        units.putAll(asked.units());
        return with(workSettings.shape().with(new Amounts(units)));
    }

    @Override
    public final B label(String key, String selector) {
        Constraints old = constraints();
        List<Selector> selectors = Stream.concat(old.selectors().stream(), Stream.of(Selector.parse(key, selector)))
                .toList();
        return with(new Constraints(selectors, old.node(), old.spread(), old.bundle()));
    }

    @Override
    public final B onNode(String name) {
        Constraints old = constraints();
        return with(new Constraints(old.selectors(), checkName(name), old.spread(), old.bundle()));
    }

    @Override
    public final B spread() {
        Constraints old = constraints();
        return with(new Constraints(old.selectors(), old.node(), true, old.bundle()));
    }

    @Override
    public final B in(PlacementGroup group) {
        return with(constraints()
                .in(new BundleId(((GroupInstance) requireNonNull(group, "group")).address, BundleId.ANY)));
    }

    @Override
    public final B in(Bundle bundle) {
        return with(constraints().in(((GroupInstance.Part) requireNonNull(bundle, "bundle")).id()));
    }

    @Override
    public final B outsideGroup() {
        return with(new WorkSettings(
                workSettings.shape().with(constraints().in(null)), workSettings.name(), workSettings.priority(), true));
    }

    @Override
    public final B priority(int priority) {
        return with(new WorkSettings(workSettings.shape(), workSettings.name(), priority, workSettings.outsideGroup()));
    }

    @Override
    public final B isolated() {
        return with(workSettings.shape().asIsolated());
    }

    @Override
    public final B env(String key, String value) {
        if (key.isEmpty() || key.contains("=") || key.contains("\0") || value.contains("\0")) {
            throw new IllegalArgumentException("'" + Excerpt.of(key)
                    + "' cannot be set: a variable needs a name with no '=', and no NUL anywhere");
        }
        return with(workSettings
                .shape()
                .with(workSettings.shape().profile().withEnv(key, value).asIsolated()));
    }

    @Override
    public final B jvmOptions(String... options) {
        return with(workSettings
                .shape()
                .with(workSettings
                        .shape()
                        .profile()
                        .withJvmOptions(List.of(options))
                        .asIsolated()));
    }

    @Override
    public final B named(String name) {
        return with(new WorkSettings(
                workSettings.shape(), checkName(name), workSettings.priority(), workSettings.outsideGroup()));
    }
}
