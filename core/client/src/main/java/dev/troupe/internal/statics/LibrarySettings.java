package dev.troupe.internal.statics;

import dev.troupe.internal.statics.Routine.Call;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the static fields of libraries that the program sets, by assignment, through a setter, or by {@link LibraryEffects}.
 * Not all of a library is read, so work that uses it at all is sent what its setters have set.
 */
final class LibrarySettings {
    private static final Pattern SETTER = Pattern.compile(
            "(set|register|add|put|use|enable|disable|configure|init|initialize|install|define)([A-Z]\\w*)?\\(.*");

    /** These are told what happens, and have no say in it. */
    private static final Pattern OBSERVER =
            Pattern.compile("(?i).*(listener|observer|reporter|metric|tracer|telemetry|monitor).*");

    private static final int SETTER_DEPTH = 2;
    private static final int READER_DEPTH = 4;

    /**
     * What one of the program's methods sets.
     *
     * @param named by assignments, and by methods that are named as setters
     * @param kept by other calls
     */
    private record Targets(Set<StaticPath> named, Set<StaticPath> kept) {}

    private final OwnCode program;
    private final LibraryCode libraries;
    private final LibraryEffects effects;

    /** For each library's root package, the program's methods that set its fields. */
    private final Map<String, Map<Routine, Targets>> setters = new HashMap<>();

    private final Set<Field> settings = new HashSet<>();

    /** The libraries that each of the program's classes could set. */
    private final Map<Class<?>, Set<String>> configuredBy = new HashMap<>();

    LibrarySettings(OwnCode program) {
        this.program = program;
        libraries = new LibraryCode(program);
        effects = new LibraryEffects(libraries);
    }

    /** Returns the libraries that some methods use, by their root packages. */
    private Set<String> usedBy(Collection<Routine> work) {
        Set<String> roots = new HashSet<>();
        for (Routine routine : work) {
            Stream.concat(routine.uses().calls().stream(), routine.uses().foreignReads().stream())
                    .filter(use -> libraries.find(routine, use) != null)
                    .forEach(use -> roots.add(LibraryCode.rootOf(use)));
        }
        return roots;
    }

    /** Returns the libraries that work uses, and those that the nearest of their methods use in turn. */
    Set<String> reachedBy(Collection<Routine> work) {
        Set<Routine> all = new HashSet<>(work);
        for (Routine routine : work) {
            routine.uses().calls().forEach(call -> all.addAll(libraries.behind(routine, call, READER_DEPTH)));
        }
        return usedBy(all);
    }

    /** Returns the methods that work could run in some libraries, as far as they are read. */
    Set<Routine> runBy(Set<Routine> work, Set<String> roots, Set<Class<?>> met) {
        return libraries.reachOf(work, roots, met, Reach.Extent.INITIALIZED).routines;
    }

    /** Returns the libraries in which any of the program may set something. */
    Set<String> configured() {
        Set<String> roots = new HashSet<>();
        for (Class<?> type : program.containing("")) {
            roots.addAll(configuredBy.computeIfAbsent(
                    type,
                    _ -> usedBy(program.routinesOf(type).values().stream()
                            .filter(each -> !each.uses().foreignWrites().isEmpty()
                                    || each.uses().calls().stream().anyMatch(LibrarySettings::isSetter))
                            .toList())));
        }
        return roots;
    }

    private static boolean isSetter(Call call) {
        return !call.owner().startsWith("java/")
                && SETTER.matcher(call.signature()).matches();
    }

    /**
     * Returns the settings that work could read and does not make itself, each with whether it is seen to need it.
     *
     * @param met the classes of the objects that it could be given
     */
    Map<StaticPath, Boolean> of(Set<String> roots, Set<Routine> work, Set<Class<?>> met) {
        Map<StaticPath, Boolean> found = new LinkedHashMap<>();
        Set<StaticPath> kept = new HashSet<>();
        for (String root : roots) {
            setters.computeIfAbsent(root, this::settersOf).forEach((setter, paths) -> {
                if (!work.contains(setter)) {
                    paths.named.forEach(path -> found.put(path, false));
                    kept.addAll(paths.kept);
                }
            });
        }
        kept.removeAll(found.keySet());
        if (found.isEmpty() && kept.isEmpty()) {
            return found;
        }
        Set<Field> read = readNearby(work);
        found.replaceAll((path, _) -> read.containsAll(path.fields()));
        if (found.containsValue(false) || !kept.isEmpty()) {
            addDistant(found, kept, work, met);
        }
        initializedBy(work).forEach(field -> found.remove(new StaticPath(List.of(field))));
        found.keySet().forEach(path -> settings.add(path.last()));
        return found;
    }

    private Set<Field> readNearby(Set<Routine> work) {
        Set<Field> read = new HashSet<>();
        for (Routine routine : work) {
            Stream.concat(
                            libraries.fieldsOf(routine, routine.uses().foreignReads()),
                            routine.uses().calls().stream()
                                    .flatMap(call -> libraries.behind(routine, call, READER_DEPTH).stream())
                                    .flatMap(each -> each.uses().reads().stream()))
                    .forEach(read::add);
        }
        return read;
    }

    /** What a call has kept is a setting if work reads it, unless work keeps things there too, as in a cache. */
    private void addDistant(
            Map<StaticPath, Boolean> found, Set<StaticPath> kept, Set<Routine> work, Set<Class<?>> met) {
        Set<String> roots = new HashSet<>();
        Stream.concat(found.keySet().stream(), kept.stream())
                .forEach(path ->
                        roots.add(OwnCode.rootOf(path.last().getDeclaringClass().getName())));
        Set<Field> read = libraries.reachOf(work, roots, met, Reach.Extent.INITIALIZED).reads;
        kept.removeIf(path -> !read.containsAll(path.fields()));
        if (!kept.isEmpty()) {
            Set<Routine> called = libraries.reachOf(work, roots, met, Reach.Extent.CALLED).routines;
            kept.removeIf(path -> called.stream().anyMatch(each -> LibraryEffects.keeps(each, path.last())));
            kept.forEach(path -> found.put(path, false));
        }
        found.replaceAll((path, near) -> near
                || (read.containsAll(path.fields())
                        && !OBSERVER.matcher(path.last().toGenericString()).matches()));
    }

    /** Returns null unless it is one of the settings. */
    @Nullable
    Verdict verdictOn(Field field) {
        if (!settings.contains(field)) {
            return null;
        }
        Predicate<@Nullable Object> differs = Modifier.isStatic(field.getModifiers())
                ? new Writers(libraries.code, new Draws(libraries.code)).differsFromFirst(field)
                : null;
        return new Verdict(Verdict.Origin.DRIVER, differs == null ? _ -> true : differs, false);
    }

    /** Work that starts a library itself must find it unstarted, or it would skip the rest of that, or throw. */
    private Stream<Field> initializedBy(Set<Routine> work) {
        return work.stream()
                .flatMap(routine -> routine.uses().calls().stream()
                        .filter(call -> !call.virtual()
                                && isSetter(call)
                                && call.signature().matches("(init|install).*"))
                        .flatMap(call -> libraries.behind(routine, call, SETTER_DEPTH).stream()))
                .flatMap(LibrarySettings::setBy);
    }

    private Map<Routine, Targets> settersOf(String root) {
        Map<Routine, Targets> found = new HashMap<>();
        String prefix = root.replace('.', '/');
        for (Class<?> type : program.containing(prefix)) {
            for (Routine routine : program.routinesOf(type).values()) {
                Stream<StaticPath> statics = Stream.concat(
                                libraries.fieldsOf(routine, routine.uses().foreignWrites()),
                                routine.uses().calls().stream()
                                        .filter(call ->
                                                !call.virtual() && call.owner().startsWith(prefix) && isSetter(call))
                                        .flatMap(call -> libraries.behind(routine, call, SETTER_DEPTH).stream())
                                        .flatMap(LibrarySettings::setBy))
                        .map(field -> new StaticPath(List.of(field)));
                found.put(
                        routine,
                        new Targets(
                                within(root, Stream.concat(statics, setInSingletons(routine, prefix))),
                                within(root, effects.of(routine, prefix))));
            }
        }
        return found;
    }

    private static Set<StaticPath> within(String root, Stream<StaticPath> paths) {
        return paths.filter(path -> path.fields().stream()
                        .allMatch(field -> field.getDeclaringClass().getName().startsWith(root)
                                && !Plans.isLocal(field.getType())))
                .collect(Collectors.toSet());
    }

    /** Returns what a method sets in a library's static objects, as by {@code Lib.config().setRate(5)}. */
    private Stream<StaticPath> setInSingletons(Routine user, String prefix) {
        List<Call> calls = user.uses().calls().stream()
                .filter(call -> call.owner().startsWith(prefix))
                .toList();
        List<Field> set = calls.stream()
                .filter(call -> call.virtual() && isSetter(call))
                .flatMap(call -> libraries.behind(user, call, 1).stream())
                .flatMap(setter -> setter.uses().writes().stream()
                        .filter(field -> !Modifier.isStatic(field.getModifiers()) && isGiven(field, setter)))
                .toList();
        if (set.isEmpty()) {
            return Stream.empty();
        }
        Stream<Field> returned = calls.stream()
                .filter(call -> !call.virtual() && call.signature().contains("()L"))
                .flatMap(call -> libraries.behind(user, call, 1).stream())
                .flatMap(getter -> getter.uses().reads().stream());
        return Stream.concat(libraries.fieldsOf(user, user.uses().foreignReads()), returned)
                .filter(root -> Modifier.isStatic(root.getModifiers()))
                .flatMap(root -> set.stream()
                        .filter(field -> field.getDeclaringClass().isAssignableFrom(root.getType()))
                        .map(field -> new StaticPath(List.of(root, field))));
    }

    private static boolean isGiven(Field field, Routine setter) {
        return (!Modifier.isFinal(field.getModifiers()) || Contents.isContainer(field.getType()))
                && Draws.storesOf(setter, field)
                        .anyMatch(value ->
                                setter.flow().parametersIn(value).stream().anyMatch(index -> index > 0));
    }

    /** What a setter does besides, as to note that it has loaded something, is its JVM's own. */
    private static Stream<Field> setBy(Routine setter) {
        boolean isSwitch = setter.signature.matches("(use|enable|disable|set)\\w*\\(\\)V");
        return setter.uses().writes().stream()
                .filter(field -> Modifier.isStatic(field.getModifiers()) && setter.is(AccessFlag.STATIC))
                .filter(field -> !Modifier.isFinal(field.getModifiers()) || Contents.isReplaceable(field.getType()))
                .filter(field -> isSwitch
                        || Draws.storesOf(setter, field)
                                .anyMatch(value ->
                                        !setter.flow().parametersIn(value).isEmpty()));
    }
}
