package dev.troupe.internal.statics;

import dev.troupe.internal.statics.Routine.Call;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the static fields of libraries that the program sets, by assignment, through a static setter, or through a singleton's. A library is read
 * only a few calls deep, so work that uses it at all is taken to need its settings.
 */
final class LibrarySettings {
    private static final Pattern SETTER = Pattern.compile(
            "(set|register|add|put|use|enable|disable|configure|init|initialize|install|define)([A-Z]\\w*)?\\(.*");
    private static final Pattern LOGGING =
            Pattern.compile("(org/slf4j|ch/qos/logback|org/apache/(logging|log4j|commons/logging))/.*");
    private static final int SETTER_DEPTH = 2;
    private static final int READER_DEPTH = 4;

    private final OwnCode program;
    private final OwnCode libraries = new OwnCode();

    /** For each library's root package, the program's methods that set its fields. */
    private final Map<String, Map<Routine, Set<StaticPath>>> setters = new HashMap<>();

    private final Set<Field> settings = new HashSet<>();

    /** The libraries that each of the program's classes could set. */
    private final Map<Class<?>, Set<String>> configuredBy = new HashMap<>();

    LibrarySettings(OwnCode program) {
        this.program = program;
    }

    /** Returns the libraries that some methods use, by their root packages. */
    Set<String> usedBy(Collection<Routine> work) {
        Set<String> roots = new HashSet<>();
        for (Routine routine : work) {
            Stream.concat(routine.uses().calls().stream(), routine.uses().foreignReads().stream())
                    .filter(use -> find(routine, use) != null)
                    .forEach(use -> roots.add(OwnCode.rootOf(use.owner().replace('/', '.'))));
        }
        return roots;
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

    /** Returns the settings that work could read and does not make itself, each with whether it is seen to read it. */
    Map<StaticPath, Boolean> of(Set<String> roots, Set<Routine> work) {
        Map<StaticPath, Boolean> found = new LinkedHashMap<>();
        Set<Field> read = new HashSet<>();
        for (String root : roots) {
            setters.computeIfAbsent(root, this::settersOf).forEach((setter, paths) -> {
                if (!work.contains(setter)) {
                    paths.forEach(path -> found.put(path, false));
                }
            });
        }
        for (Routine routine : found.isEmpty() ? Set.<Routine>of() : work) {
            Stream.concat(
                            fieldsOf(routine, routine.uses().foreignReads()),
                            routine.uses().calls().stream()
                                    .flatMap(call -> behind(routine, call, READER_DEPTH).stream())
                                    .flatMap(each -> each.uses().reads().stream()))
                    .forEach(read::add);
        }
        if (!found.isEmpty()) {
            initializedBy(work).forEach(field -> found.remove(new StaticPath(List.of(field))));
        }
        found.replaceAll((path, _) -> read.containsAll(path.fields()));
        found.keySet().forEach(path -> settings.add(path.last()));
        return found;
    }

    /** Returns null unless it is one of the settings. */
    @Nullable
    Verdict verdictOn(Field field) {
        if (!settings.contains(field)) {
            return null;
        }
        Predicate<@Nullable Object> differs = Modifier.isStatic(field.getModifiers())
                ? new Writers(libraries, new Draws(libraries)).differsFromFirst(field)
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
                        .flatMap(call -> behind(routine, call, SETTER_DEPTH).stream()))
                .flatMap(LibrarySettings::setBy);
    }

    private Map<Routine, Set<StaticPath>> settersOf(String root) {
        Map<Routine, Set<StaticPath>> found = new HashMap<>();
        String prefix = root.replace('.', '/');
        for (Class<?> type : program.containing(prefix)) {
            for (Routine routine : program.routinesOf(type).values()) {
                Stream<StaticPath> statics = Stream.concat(
                                fieldsOf(routine, routine.uses().foreignWrites()),
                                routine.uses().calls().stream()
                                        .filter(call ->
                                                !call.virtual() && call.owner().startsWith(prefix) && isSetter(call))
                                        .flatMap(call -> behind(routine, call, SETTER_DEPTH).stream())
                                        .flatMap(LibrarySettings::setBy))
                        .map(field -> new StaticPath(List.of(field)));
                Stream.concat(statics, setInSingletons(routine, prefix))
                        .filter(path -> path.fields().stream()
                                .allMatch(field ->
                                        field.getDeclaringClass().getName().startsWith(root)
                                                && !Plans.isLocal(field.getType())))
                        .forEach(path -> found.computeIfAbsent(routine, _ -> new HashSet<>())
                                .add(path));
            }
        }
        return found;
    }

    /** Returns what a method sets in a library's static objects, as by {@code Lib.config().setRate(5)}. */
    private Stream<StaticPath> setInSingletons(Routine user, String prefix) {
        List<Call> calls = user.uses().calls().stream()
                .filter(call -> call.owner().startsWith(prefix))
                .toList();
        List<Field> set = calls.stream()
                .filter(call -> call.virtual() && isSetter(call))
                .flatMap(call -> behind(user, call, 1).stream())
                .flatMap(setter -> setter.uses().writes().stream()
                        .filter(field -> !Modifier.isStatic(field.getModifiers()) && isGiven(field, setter)))
                .toList();
        if (set.isEmpty()) {
            return Stream.empty();
        }
        Stream<Field> returned = calls.stream()
                .filter(call -> !call.virtual() && call.signature().contains("()L"))
                .flatMap(call -> behind(user, call, 1).stream())
                .flatMap(getter -> getter.uses().reads().stream());
        return Stream.concat(fieldsOf(user, user.uses().foreignReads()), returned)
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
                .filter(field -> !Modifier.isFinal(field.getModifiers())
                        || Contents.isContainer(field.getType())
                        || field.getType().getName().contains(".Atomic"))
                .filter(field -> isSwitch
                        || Draws.storesOf(setter, field)
                                .anyMatch(value ->
                                        !setter.flow().parametersIn(value).isEmpty()));
    }

    private Stream<Field> fieldsOf(Routine user, Set<Call> accesses) {
        return accesses.stream()
                .filter(access -> enter(user, access))
                .flatMap(access -> Stream.ofNullable(libraries.field(user.owner, access.owner(), access.signature())));
    }

    /** Returns the library's methods that a call leads to, down to some depth. */
    private List<Routine> behind(Routine user, Call call, int depth) {
        List<Routine> all = new ArrayList<>();
        if (enter(user, call)) {
            Stream.ofNullable(libraries.routine(user.owner, call.owner(), call.signature()))
                    .forEach(all::add);
        }
        Set<Routine> seen = new HashSet<>(all);
        for (int level = 1, start = 0; level < depth; level++) {
            List<Routine> last = List.copyOf(all.subList(start, all.size()));
            start = all.size();
            for (Routine routine : last) {
                routine.uses().calls().stream()
                        .flatMap(next ->
                                Stream.ofNullable(libraries.routine(routine.owner, next.owner(), next.signature())))
                        .filter(seen::add)
                        .forEach(all::add);
            }
        }
        return all;
    }

    private boolean enter(Routine user, Call use) {
        Class<?> type = find(user, use);
        if (type != null) {
            libraries.add(type);
        }
        return type != null;
    }

    /** Returns null unless the class is a library's. */
    private @Nullable Class<?> find(Routine user, Call use) {
        Class<?> type = OwnCode.load(user.owner, use.owner());
        return type == null
                        || OwnCode.isPlatform(type)
                        || program.has(type)
                        || use.owner().startsWith("dev/troupe/")
                        || LOGGING.matcher(use.owner()).matches()
                ? null
                : type;
    }
}
