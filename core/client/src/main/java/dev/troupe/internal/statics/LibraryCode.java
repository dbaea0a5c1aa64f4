package dev.troupe.internal.statics;

import dev.troupe.internal.statics.Routine.Call;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The methods of libraries, which are read only as far as the program's calls lead. One thread at a time may use it. */
final class LibraryCode {
    /** Each JVM has its own logs and metrics. */
    private static final Pattern TELEMETRY = Pattern.compile(
            "(org/slf4j|ch/qos/logback|org/apache/(logging|log4j|commons/logging)|io/(micrometer|prometheus))/.*");

    /** More would take seconds to read. */
    private static final int MOST_METHODS = 3000;

    private static final int MOST_METHODS_OF_OBJECT = 100;

    final OwnCode code = new OwnCode();

    private final OwnCode program;

    LibraryCode(OwnCode program) {
        this.program = program;
    }

    Stream<Field> fieldsOf(Routine user, Set<Call> accesses) {
        return accesses.stream()
                .filter(access -> enter(user, access))
                .flatMap(access -> Stream.ofNullable(code.field(user.owner, access.owner(), access.signature())));
    }

    /** Returns the library's methods that a call leads to, down to some depth. */
    List<Routine> behind(Routine user, Call call, int depth) {
        List<Routine> all = new ArrayList<>();
        if (enter(user, call)) {
            Stream.ofNullable(code.routine(user.owner, call.owner(), call.signature()))
                    .forEach(all::add);
        }
        Set<Routine> seen = new HashSet<>(all);
        for (int level = 1, start = 0; level < depth; level++) {
            List<Routine> last = List.copyOf(all.subList(start, all.size()));
            start = all.size();
            for (Routine routine : last) {
                routine.uses().calls().stream()
                        .flatMap(next -> Stream.ofNullable(code.routine(routine.owner, next.owner(), next.signature())))
                        .filter(seen::add)
                        .forEach(all::add);
            }
        }
        return all;
    }

    /**
     * Returns what work could run in some libraries at any depth, the nearest methods first.
     *
     * @param roots the libraries' root packages
     * @param met the classes of the objects that it could be given
     */
    Reach reachOf(Set<Routine> work, Set<String> roots, Set<Class<?>> met, Reach.Extent extent) {
        Set<Class<?>> given = new HashSet<>(met);
        given.removeIf(type -> type.isHidden() || !roots.contains(OwnCode.rootOf(type.getName())));
        Reach reach = new Reach(code, extent, given);
        for (Routine routine : work) {
            fieldsOf(routine, routine.uses().foreignReads()).forEach(reach::read);
            for (Call call : routine.uses().calls()) {
                if (roots.contains(rootOf(call)) && enter(routine, call)) {
                    reach.call(routine.owner, call);
                }
            }
        }
        return reach.walkCalls(MOST_METHODS);
    }

    /** Returns the nearest methods of a library's factory or constructor, and of the objects that it makes. */
    Set<Routine> madeBy(Routine user, Call call) {
        Reach reach = new Reach(code, Reach.Extent.LASTING, Set.of());
        if (enter(user, call)) {
            reach.call(user.owner, call);
        }
        return reach.walkCalls(MOST_METHODS_OF_OBJECT).routines;
    }

    static String rootOf(Call use) {
        return OwnCode.rootOf(use.owner().replace('/', '.'));
    }

    private boolean enter(Routine user, Call use) {
        Class<?> type = find(user, use);
        if (type != null) {
            code.add(type);
        }
        return type != null;
    }

    /** Returns null unless the class is a library's. */
    @Nullable
    Class<?> find(Routine user, Call use) {
        Class<?> type = OwnCode.load(user.owner, use.owner());
        return type == null
                        || OwnCode.isPlatform(type)
                        || program.has(type)
                        || use.owner().startsWith("dev/troupe/")
                        || TELEMETRY.matcher(use.owner()).matches()
                ? null
                : type;
    }
}
