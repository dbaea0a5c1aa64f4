package dev.troupe.internal.statics;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.ClassFiles;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.Routine.Call;
import dev.troupe.internal.statics.Slices.Place;
import dev.troupe.internal.statics.Slices.Slice;
import dev.troupe.internal.statics.Slices.Use;
import java.io.File;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the static values that a JVM draws once, from the time or by chance, and that show in some work's result or in the
 * files that it writes. The other rules send the driver's value where they can, and such work is refused where none does.
 */
final class ShownDraws {
    /** These fill large tables, in which it would be slow to look for a function at each step. */
    private static final Pattern NO_HOLDER =
            Pattern.compile("java/(lang/String|util/\\w+\\.)|com/google/common/collect/");

    enum Maker {
        /** An initializer that the driver must not run early. */
        INITIALIZER,
        /** A method of the work, while the field is empty. */
        FIRST_USE,
        /** A holder's function. */
        HOLDER
    }

    /** @param via the names of the other fields through which the work has it, any of which would do in its place */
    record Need(StaticPath path, Maker maker, List<String> via) {
        void requireInitialized() {
            Class<?> owner = path.fields().getFirst().getDeclaringClass();
            if (maker == Maker.INITIALIZER && !ClassFiles.isInitialized(owner)) {
                throw refusal(
                        "by an initializer that also uses files, threads or a library, and that the driver has not run",
                        "use " + owner.getName() + " in the driver first");
            }
        }

        void requireSent(List<WithStatics.Value> values, ValueCodec codec) {
            String name = path.name();
            if (maker == Maker.INITIALIZER
                    || values.stream()
                            .filter(each -> overlap(each.path(), name)
                                    || via.stream().anyMatch(other -> overlap(each.path(), other)))
                            .anyMatch(each ->
                                    maker == Maker.FIRST_USE || LazyHolders.hasResult(codec.decode(each.encoding())))) {
                return;
            }
            throw maker == Maker.HOLDER
                    ? LazyHolders.refusalOf(name)
                    : refusal("on first use", "copy the value to a local variable, and use that in the function");
        }

        private static boolean overlap(String one, String other) {
            return (one + "/").startsWith(other + "/") || other.startsWith(one + "/");
        }

        private SerializationException refusal(String how, String remedy) {
            return new SerializationException("the function's result depends on the static field "
                    + StaticPath.shown(path.name()) + ", which is made from the time or by chance " + how
                    + ", so each JVM would have another; " + remedy + ", or use a WorkerLocal for one in each JVM");
        }
    }

    private record Lead(Use use, List<String> via) {}

    private final OwnCode code;
    private final Draws draws;
    private final Purposes purposes;
    private final LazyHolders holders;

    ShownDraws(OwnCode code, Draws draws, Purposes purposes, LazyHolders holders) {
        this.code = code;
        this.draws = draws;
        this.purposes = purposes;
        this.holders = holders;
    }

    /** Takes an object of each class in a function, and all that it could run. */
    List<Need> neededBy(Collection<Object> examples, Reach work) {
        if (work.reads.stream()
                        .noneMatch(each -> Modifier.isStatic(each.getModifiers()) && !Plans.isLocal(each.getType()))
                || Stream.concat(
                                examples.stream().flatMap(ShownDraws::bodyOf),
                                work.routines.stream().flatMap(each -> each.uses().calls().stream()))
                        .noneMatch(ShownDraws::isDrawing)) {
            return List.of();
        }
        return new Search(work).from(examples.stream().flatMap(this::entriesOf).toList());
    }

    private static boolean isDrawing(Call call) {
        return Draws.isDrawing(call.owner() + "." + call.signature());
    }

    private static Stream<Call> bodyOf(Object example) {
        return ValueCodec.formOf(example).map(Plans::bodyOf).stream();
    }

    private Stream<Routine> entriesOf(Object example) {
        Class<?> type = example.getClass();
        if (!type.isHidden() && code.has(type) && Plans.isFunction(type)) {
            return code.routinesOf(type).values().stream().filter(each -> each.name.matches("call|apply"));
        }
        return bodyOf(example).flatMap(body -> Stream.ofNullable(code.routine(type, body.owner(), body.signature())));
    }

    /** The search for one function. */
    private final class Search {
        private final Reach work;
        private final Slices slices;
        private final List<Need> found = new ArrayList<>();
        private final Set<Use> seen = new HashSet<>();
        private final Deque<Lead> left = new ArrayDeque<>();

        Search(Reach work) {
            this.work = work;
            slices = new Slices(draws, work.routines);
        }

        List<Need> from(List<Routine> entries) {
            entries.forEach(entry -> follow(slices.ofResult(entry, List.of()).statics, List.of()));
            work.routines.stream().filter(this::mayWriteFiles).forEach(this::followOutputsOf);
            for (Lead lead = left.poll(); lead != null; lead = left.poll()) {
                if (pathOf(lead.use).fields().stream()
                        .noneMatch(each -> purposes.tellsJvmsApart(each, work.routines))) {
                    judge(lead);
                }
            }
            return List.copyOf(found);
        }

        private boolean mayWriteFiles(Routine routine) {
            return !routine.name.equals("<clinit>")
                    && routine.uses().calls().stream()
                            .anyMatch(call -> call.owner().startsWith("java/io/File")
                                    || call.owner().equals("java/nio/file/Files"));
        }

        /** A static file or folder is a JVM's scratch space, and what makes a value may note it in a file. */
        private void followOutputsOf(Routine routine) {
            for (Term output : routine.flow().outputs) {
                follow(
                        slices.withCallers(new Place(routine, output, List.of())).statics.stream()
                                .filter(use -> !routine.uses().writes().contains(use.root()))
                                .filter(use -> pathOf(use).fields().stream()
                                        .noneMatch(
                                                each -> each.getType() == Path.class || each.getType() == File.class))
                                .toList(),
                        List.of());
            }
        }

        private void follow(Collection<Use> uses, List<String> via) {
            uses.stream().filter(seen::add).forEach(use -> left.add(new Lead(use, via)));
        }

        private void follow(Slice slice, Lead from) {
            follow(
                    slice.statics,
                    Stream.concat(from.via.stream(), Stream.of(pathOf(from.use).name()))
                            .toList());
        }

        /** Leaves out the parts that are not reached by fields alone, as those in a holder or a list are not. */
        private static StaticPath pathOf(Use use) {
            StaticPath path = new StaticPath(List.of(use.root()));
            for (Field part : use.parts()) {
                Class<?> type = path.last().getType();
                if (type == Object.class
                        || !(part.getDeclaringClass().isAssignableFrom(type)
                                || type.isAssignableFrom(part.getDeclaringClass()))) {
                    break;
                }
                path = path.then(part);
            }
            return path;
        }

        private void judge(Lead lead) {
            Field root = lead.use.root();
            StaticPath path = pathOf(lead.use);
            boolean isInitial = false;
            boolean isLazy = false;
            boolean isWritten = false;
            for (Routine writer : writersOf(root)) {
                boolean initializes =
                        draws.initializerOf(root.getDeclaringClass()).contains(writer);
                boolean isOfWork = !initializes && work.routines.contains(writer);
                isWritten |= isOfWork;
                for (Term value : Draws.storesOf(writer, root)
                        .filter(each -> !each.isGuess())
                        .toList()) {
                    Place place = new Place(writer, value, lead.use.parts());
                    Slice slice = isOfWork ? slices.withCallers(place) : slices.of(place);
                    if (namesJvm(slice)) {
                        continue;
                    }
                    isInitial |= initializes && slice.isDrawn;
                    isLazy |= isOfWork && slice.isDrawn;
                    if (initializes || isOfWork) {
                        follow(slice, lead);
                    }
                    if (!isOfWork || (mayBeHolder(root.getType()) && isFilledOnce(root))) {
                        slice.made.forEach(made -> judgeHolder(made, lead));
                    }
                }
            }
            judgeLateFunctions(lead);
            boolean partChanges = lead.use.parts().stream()
                    .flatMap(part -> slices.writersOf(part).stream())
                    .anyMatch(writer -> !writer.name.equals("<init>"));
            if (partChanges) {
                return;
            }
            if (isLazy && holdsOneValue(root) && isFilledOnce(root)) {
                found.add(new Need(path, Maker.FIRST_USE, lead.via));
            } else if (isInitial
                    && !isWritten
                    && !ClassFiles.isInitialized(root.getDeclaringClass())
                    && !draws.isHarmless(root.getDeclaringClass())) {
                found.add(new Need(path, Maker.INITIALIZER, lead.via));
            }
        }

        /** An id that has its process or its machine in it is meant to differ between JVMs. */
        private boolean namesJvm(Slice slice) {
            return slice.namesJvm
                    || slice.statics.stream()
                            .anyMatch(use -> draws.initializerOf(use.root().getDeclaringClass()).stream()
                                    .flatMap(writer -> Draws.storesOf(writer, use.root())
                                            .map(value -> new Place(writer, value, use.parts())))
                                    .anyMatch(place -> slices.of(place).namesJvm));
        }

        private boolean isFilledOnce(Field field) {
            return new Guards(code, slices, field, work.routines).isFilledOnce();
        }

        /** What work gathers in a collection, an array or a builder is its JVM's own. */
        private static boolean holdsOneValue(Field field) {
            Class<?> type = field.getType();
            return type == AtomicReference.class
                    || type == AtomicLong.class
                    || (!Modifier.isFinal(field.getModifiers())
                            && (!OwnCode.isPlatform(type) || LazyHolders.isPlain(type) || type == Object.class));
        }

        /** The driver's own methods count only for a field that could be given a holder. */
        private List<Routine> writersOf(Field field) {
            Stream<Routine> others = Modifier.isFinal(field.getModifiers()) || !mayBeHolder(field.getType())
                    ? Stream.empty()
                    : usersOf(field).stream();
            return Stream.of(
                            draws.initializerOf(field.getDeclaringClass()).stream(),
                            slices.writersOf(field).stream(),
                            others)
                    .flatMap(routines -> routines)
                    .filter(each -> each.uses().writes().contains(field))
                    .distinct()
                    .toList();
        }

        private List<Routine> usersOf(Field field) {
            return code.mentioning(
                    field.getDeclaringClass(), field.getName(), Modifier.isPrivate(field.getModifiers()));
        }

        private static boolean mayBeHolder(Class<?> type) {
            return !OwnCode.isPlatform(type)
                    || type.getName().matches("java\\.util\\.(function\\..*|.*(Future|Callable).*)");
        }

        private void judgeHolder(Place made, Lead lead) {
            String call = made.term().call;
            if (call != null && NO_HOLDER.matcher(call).lookingAt()) {
                return;
            }
            Class<?> user = made.routine().owner;
            List<Call> functions = holders.functionsOf(user, made.term());
            if (functions.size() == 1) {
                Slice result = resultOf(user, functions.getFirst(), made.parts());
                if (!result.isDrawn) {
                    follow(result, lead);
                } else if (holders.keeps(user, made.term(), work)
                        || holders.isKeptByLibrary(made.routine(), made.term())) {
                    hold(result, lead);
                }
            }
        }

        private void hold(Slice result, Lead lead) {
            if (namesJvm(result)) {
                return;
            }
            follow(result, lead);
            if (result.isDrawn) {
                found.add(new Need(holderOf(lead.use), Maker.HOLDER, lead.via));
            }
        }

        /** Leaves out the field in which one of the program's holders keeps its value. */
        private static StaticPath holderOf(Use use) {
            StaticPath path = pathOf(use);
            return path.fields().size() > 1 && !Modifier.isFinal(path.last().getModifiers()) ? path.parent() : path;
        }

        private Slice resultOf(Class<?> user, Call function, List<Field> parts) {
            if (!function.signature().contains("lambda$")
                    && !function.signature().contains("()")) {
                return new Slice();
            }
            Routine body = code.routine(user, function.owner(), function.signature());
            if (body != null) {
                return body.name.equals("<init>") ? slices.ofObject(body, parts) : slices.ofResult(body, parts);
            }
            return slices.ofForeign(function.owner() + "." + function.signature());
        }

        /** Takes a holder of the program's that is passed its function, as in {@code ID.get(UUID::randomUUID)}. */
        private void judgeLateFunctions(Lead lead) {
            Field root = lead.use.root();
            if (!code.has(root.getType()) || !holders.keeps(root.getType(), work)) {
                return;
            }
            for (Routine user : usersOf(root)) {
                for (Flow.Site site : user.uses().reads().contains(root) ? user.flow().sites : List.<Flow.Site>of()) {
                    if (!site.callee().is(AccessFlag.STATIC)
                            && !site.arguments().isEmpty()
                            && root.equals(site.arguments().getFirst().field)) {
                        site.arguments().stream()
                                .flatMap(each -> Stream.ofNullable(each.body))
                                .forEach(body -> hold(resultOf(user.owner, body, lead.use.parts()), lead));
                    }
                }
            }
        }
    }
}
