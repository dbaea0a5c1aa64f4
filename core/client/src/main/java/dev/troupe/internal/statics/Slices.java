package dev.troupe.internal.statics;

import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.random.RandomGenerator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds what a value is sure to show: what goes into it by arithmetic, text, collections and the program's own methods and
 * fields. It stops at a library's calls and at I/O, so a client's answer does not show the id that the client was made with.
 */
final class Slices {
    private static final int LONGEST_PATH = 4;
    private static final int DEEPEST_CALL = 40;

    /** More would hold up a function's first submission. */
    private static final int MOST_STEPS = 50_000;

    /** Their results show their arguments. */
    private static final Pattern SHOWING = Pattern.compile(
            "(java/(lang/(String|StringBuilder|CharSequence|Object|Number|Long|Integer|Double|Boolean|Math)\\."
                    + "|(time|math|text|util(?!/(zip|jar|logging|Scanner|ServiceLoader)))/|nio/file/Paths?\\.|net/URI\\."
                    + "|io/File\\.(<init>|to|get(Name|Parent|\\w*Path|\\w*File)))"
                    + "|kotlin/(collections|text|TuplesKt|Pair)|com/google/common/collect/|dev/troupe/(Cluster|Ref)\\."
                    + "|[^.]*\\.(get|getValue|value|getAs\\w+|invoke|call|join)\\(\\)).*");

    /** These give another value each time that they are asked. */
    private static final Pattern SOURCES = Pattern.compile(
            "java/(util/(concurrent/|random/)?\\w*(Random|RandomGenerator|Calendar)|security/SecureRandom|time/(Clock|InstantSource))");

    private static final Pattern READS_CLOCK =
            Pattern.compile("java/(lang/System\\.(nanoTime|currentTimeMillis)|time/\\w+\\.now)\\(.*");

    private static final Pattern COMPARES_TIMES =
            Pattern.compile("java/time/[^.]*\\.(between|until|isAfter|isBefore)\\(.*");

    private static final Pattern NAMES_JVM = Pattern.compile(
            "java/(lang/(ProcessHandle\\.pid|management/RuntimeMXBean\\.get(Name|Pid))|net/InetAddress\\.get\\w*Host\\w*)\\(.*");

    /** A static field, and the fields within its object that are read. With none, all of it counts. */
    record Use(Field root, List<Field> parts) {}

    /** A value in a method, of which some parts count. */
    record Place(Routine routine, Term term, List<Field> parts) {}

    private record Argument(int index, List<Field> parts) {}

    static final class Slice {
        final Set<Use> statics = new LinkedHashSet<>();

        /** The calls and new objects on the way, but for those in lambdas, which are made anew by each call. */
        final Set<Place> made = new LinkedHashSet<>();

        /** Whether one of those makes a value from the time or by chance. */
        boolean isDrawn;

        /** Whether one of those gives the name of the process or of its machine. */
        boolean namesJvm;

        private final Set<Argument> arguments = new HashSet<>();
    }

    private final Draws draws;
    private final Set<Routine> work;
    private final Map<String, List<Routine>> bySignature;
    private final Map<Place, Slice> known = new HashMap<>();
    private final Map<Field, List<Routine>> writers = new HashMap<>();
    private int depth;
    private int steps;

    /** Takes the methods that a virtual call could lead to. */
    Slices(Draws draws, Set<Routine> work) {
        this.draws = draws;
        this.work = work;
        bySignature = work.stream().collect(Collectors.groupingBy(each -> each.signature));
    }

    private static boolean isSource(Class<?> type) {
        return Stream.of(RandomGenerator.class, InstantSource.class, Calendar.class)
                        .anyMatch(each -> each.isAssignableFrom(type))
                || Plans.isLocal(type);
    }

    Slice ofResult(Routine routine, List<Field> parts) {
        return of(new Place(routine, routine.flow().result, parts));
    }

    /** Takes the constructor of a method reference. */
    Slice ofObject(Routine constructor, List<Field> parts) {
        Slice all = new Slice();
        storedBy(constructor, parts).forEach(stored -> merge(stored, all, true));
        return all;
    }

    /** Takes the class, name and descriptor of the JDK's or a library's method. */
    Slice ofForeign(String call) {
        Slice slice = new Slice();
        var _ = shows(new Term(), call, slice);
        return slice;
    }

    /** Also follows the parameters that go into a value, to what the work's calls pass for them. */
    Slice withCallers(Place start) {
        Slice all = new Slice();
        Set<Place> seen = new HashSet<>(List.of(start));
        Deque<Place> left = new ArrayDeque<>(seen);
        for (Place place = left.poll(); place != null; place = left.poll()) {
            Slice slice = of(place);
            merge(slice, all, true);
            Routine callee = place.routine;
            for (Routine caller : slice.arguments.isEmpty() ? List.<Routine>of() : callersOf(callee)) {
                caller.flow().sites.stream()
                        .filter(site -> site.callee().equals(callee))
                        .flatMap(site -> passed(slice, caller, site.arguments()))
                        .filter(seen::add)
                        .forEach(left::add);
            }
        }
        return all;
    }

    List<Routine> callersOf(Routine callee) {
        return work.stream()
                .filter(each -> each.uses().calls().stream()
                        .anyMatch(call -> call.signature().equals(callee.signature)))
                .toList();
    }

    /** Returns the work's methods that set a field, or change its content. */
    List<Routine> writersOf(Field field) {
        return writers.computeIfAbsent(
                field,
                _ -> work.stream()
                        .filter(each -> each.uses().writes().contains(field))
                        .toList());
    }

    Slice of(Place start) {
        Slice slice = known.get(start);
        if (slice != null) {
            return slice; // In a recursion, that is what has been found so far.
        }
        slice = new Slice();
        known.put(start, slice);
        Set<Place> seen = new HashSet<>(List.of(start));
        Deque<Place> left = new ArrayDeque<>(depth < DEEPEST_CALL ? seen : Set.of());
        depth++;
        for (Place place = left.poll(); place != null && steps < MOST_STEPS; place = left.poll()) {
            steps++;
            inputsOf(place, slice).stream().filter(seen::add).forEach(left::add);
        }
        depth--;
        return slice;
    }

    /** Notes what a term itself shows, and returns the others of its method that it does. */
    private List<Place> inputsOf(Place place, Slice slice) {
        Term term = place.term;
        List<Place> next = new ArrayList<>();
        int parameter = place.routine.flow().parameters.indexOf(term);
        if (parameter >= 0) {
            slice.arguments.add(new Argument(parameter, place.parts));
        } else if (term.field != null) {
            return ofField(place, term.field, slice);
        }
        if (term.isDifference || isCall(term, COMPARES_TIMES)) {
            List<Term> readings = term.sources.stream()
                    .filter(operand -> operand.wholes().stream().anyMatch(each -> isCall(each, READS_CLOCK)))
                    .toList();
            if (!readings.isEmpty()) {
                // The time since a start does not show the start. One reading less an amount is still a time.
                slice.isDrawn |= readings.size() == 1;
                return next;
            }
        }
        if (term.body == null && (term.call != null || term.callee != null || term.type != null)) {
            slice.made.add(place);
        }
        if (term.callee != null) {
            next.addAll(ofCall(place, term.callee, slice));
        } else if (term.call == null || term.body != null || shows(term, term.call, slice)) {
            term.sources.forEach(each -> next.add(new Place(place.routine, each, place.parts)));
        }
        // What is assigned to one field of an object does not show in its others.
        term.content.stream()
                .filter(each -> !each.isGuess() && (place.parts.isEmpty() || each.isChange))
                .forEach(each -> next.add(new Place(place.routine, each, place.parts)));
        if (term.type != null) {
            place.routine.flow().sites.stream()
                    .filter(site -> site.callee().name.equals("<init>")
                            && !site.arguments().isEmpty()
                            && site.arguments().getFirst().equals(term))
                    .forEach(site -> next.addAll(ofNew(place, site, slice)));
        }
        return next;
    }

    private static boolean isCall(Term term, Pattern what) {
        return term.call != null && what.matcher(term.call).matches();
    }

    private List<Place> ofField(Place place, Field field, Slice slice) {
        if (isSource(field.getType())) {
            return List.of();
        } else if (Modifier.isStatic(field.getModifiers())) {
            slice.statics.add(new Use(field, place.parts));
            return List.of();
        }
        // An actor may have kept a static value in its own field.
        for (Routine writer : writersOf(field)) {
            Draws.storesOf(writer, field)
                    .forEach(value -> slice.statics.addAll(of(new Place(writer, value, List.of())).statics));
        }
        List<Field> parts = Stream.concat(Stream.of(field), place.parts.stream())
                .limit(LONGEST_PATH)
                .toList();
        return place.term.sources.stream()
                .map(whole -> new Place(place.routine, whole, parts))
                .toList();
    }

    /** Returns whether the result of the JDK's or a library's method shows its arguments. */
    private boolean shows(Term term, String call, Slice slice) {
        String owner = call.substring(0, call.indexOf('.'));
        String result = call.substring(call.lastIndexOf(')') + 1);
        if (call.contains(".<init>")
                ? SOURCES.matcher(owner).matches()
                : result.startsWith("L")
                        && SOURCES.matcher(result.substring(1, result.length() - 1))
                                .matches()) {
            return false;
        } else if (SOURCES.matcher(owner).matches()) {
            slice.isDrawn |= draws.isDrawn(term);
            return false;
        }
        slice.isDrawn |= Draws.isDrawing(call);
        slice.namesJvm |= NAMES_JVM.matcher(call).matches();
        return SHOWING.matcher(call).matches() && (term.isChange || !call.contains(".compareAndSet("));
    }

    private List<Place> ofCall(Place place, Routine callee, Slice slice) {
        Stream<Routine> overrides = callee.is(AccessFlag.STATIC)
                ? Stream.empty()
                : bySignature.getOrDefault(callee.signature, List.of()).stream()
                        .filter(each -> callee.owner.isAssignableFrom(each.owner));
        List<Place> next = new ArrayList<>();
        for (Routine target :
                Stream.concat(Stream.of(callee), overrides).distinct().toList()) {
            Slice result = ofResult(target, place.parts);
            merge(result, slice, place.term.body == null);
            passed(result, place.routine, place.term.sources).forEach(next::add);
        }
        // A lambda may be behind an interface.
        if (callee.is(AccessFlag.ABSTRACT) && !place.term.sources.isEmpty()) {
            next.add(new Place(place.routine, place.term.sources.getFirst(), place.parts));
        }
        return next;
    }

    /** Follows what a constructor puts in the field that counts, or in any. */
    private List<Place> ofNew(Place place, Flow.Site site, Slice slice) {
        Routine constructor = site.callee();
        List<Place> next = new ArrayList<>();
        for (Slice stored : storedBy(constructor, place.parts)) {
            merge(stored, slice, true);
            passed(stored, place.routine, site.arguments()).forEach(next::add);
        }
        return next;
    }

    private List<Slice> storedBy(Routine constructor, List<Field> path) {
        // Any fields before its own are those of what holds the object.
        List<Field> parts = path.stream()
                .dropWhile(part -> !part.getDeclaringClass().isAssignableFrom(constructor.owner))
                .toList();
        List<Slice> all = new ArrayList<>();
        Flow flow = constructor.flow();
        for (Flow.Store store : flow.stores) {
            Field field = store.field();
            if (!Modifier.isStatic(field.getModifiers())
                    && !isSource(field.getType())
                    && !store.content().isGuess()
                    && (parts.isEmpty() || parts.getFirst().equals(field))) {
                all.add(of(new Place(
                        constructor, store.content(), parts.isEmpty() ? parts : parts.subList(1, parts.size()))));
            }
        }
        for (Flow.Site site : flow.sites) {
            if (site.callee().name.equals("<init>")
                    && !site.arguments().isEmpty()
                    && site.arguments().getFirst().equals(flow.parameter(0))
                    && (parts.isEmpty()
                            || parts.getFirst().getDeclaringClass().isAssignableFrom(site.callee().owner))) {
                // It leaves that to another constructor.
                Slice inner = new Slice();
                ofNew(new Place(constructor, flow.parameter(0), parts), site, inner)
                        .forEach(given -> all.add(of(given)));
                all.add(inner);
            }
        }
        return all;
    }

    private static Stream<Place> passed(Slice callee, Routine caller, List<Term> arguments) {
        return List.copyOf(callee.arguments).stream()
                .filter(each -> each.index < arguments.size())
                .map(each -> new Place(caller, arguments.get(each.index), each.parts));
    }

    private static void merge(Slice from, Slice to, boolean runsNow) {
        to.statics.addAll(from.statics);
        if (runsNow) {
            to.made.addAll(from.made);
            to.isDrawn |= from.isDrawn;
            to.namesJvm |= from.namesJvm;
        }
    }
}
