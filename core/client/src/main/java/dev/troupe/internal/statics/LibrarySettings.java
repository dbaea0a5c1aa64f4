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
 * Finds the static fields of libraries that the program sets, by assignment or through a static setter. A library is read
 * only a few calls deep, so work that uses it at all is taken to need its settings.
 */
final class LibrarySettings {
    private static final Pattern SETTER =
            Pattern.compile("(set|register|add|put|use|enable|disable|configure)([A-Z]\\w*)?\\(.*");
    private static final Pattern LOGGING =
            Pattern.compile("(org/slf4j|ch/qos/logback|org/apache/(logging|log4j|commons/logging))/.*");
    private static final int SETTER_DEPTH = 2;
    private static final int READER_DEPTH = 4;

    private final OwnCode program;
    private final OwnCode libraries = new OwnCode();

    /** For each library's root package, the program's methods that set its fields. */
    private final Map<String, Map<Routine, Set<Field>>> setters = new HashMap<>();

    private final Set<Field> settings = new HashSet<>();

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

    /** Returns the settings that work could read and does not make itself, each with whether it is seen to read it. */
    Map<Field, Boolean> of(Set<String> roots, Set<Routine> work) {
        Map<Field, Boolean> found = new LinkedHashMap<>();
        for (String root : roots) {
            setters.computeIfAbsent(root, this::settersOf).forEach((setter, fields) -> {
                if (!work.contains(setter)) {
                    fields.forEach(field -> found.put(field, false));
                }
            });
        }
        for (Routine routine : found.isEmpty() ? Set.<Routine>of() : work) {
            Stream.concat(
                            fieldsOf(routine, routine.uses().foreignReads()),
                            routine.uses().calls().stream()
                                    .flatMap(call -> behind(routine, call, READER_DEPTH).stream())
                                    .flatMap(each -> each.uses().reads().stream()))
                    .forEach(field -> found.replace(field, true));
        }
        settings.addAll(found.keySet());
        return found;
    }

    /** Returns null unless it is one of the settings. */
    @Nullable
    Verdict verdictOn(Field field) {
        if (!settings.contains(field)) {
            return null;
        }
        Predicate<@Nullable Object> differs = new Writers(libraries, new Draws(libraries)).differsFromFirst(field);
        return new Verdict(Verdict.Origin.DRIVER, differs == null ? _ -> true : differs, false);
    }

    private Map<Routine, Set<Field>> settersOf(String root) {
        Map<Routine, Set<Field>> found = new HashMap<>();
        String prefix = root.replace('.', '/');
        for (Class<?> type : program.containing(prefix)) {
            for (Routine routine : program.routinesOf(type).values()) {
                Stream.concat(
                                fieldsOf(routine, routine.uses().foreignWrites()),
                                routine.uses().calls().stream()
                                        .filter(call -> !call.virtual()
                                                && call.owner().startsWith(prefix)
                                                && SETTER.matcher(call.signature())
                                                        .matches())
                                        .flatMap(call -> behind(routine, call, SETTER_DEPTH).stream())
                                        .flatMap(LibrarySettings::setBy))
                        .filter(field ->
                                field.getDeclaringClass().getName().startsWith(root) && !Plans.isLocal(field.getType()))
                        .forEach(field -> found.computeIfAbsent(routine, _ -> new HashSet<>())
                                .add(field));
            }
        }
        return found;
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
