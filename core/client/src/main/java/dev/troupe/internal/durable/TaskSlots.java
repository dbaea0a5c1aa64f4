package dev.troupe.internal.durable;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.cache.CodeDigests;
import dev.troupe.internal.cache.TaskKey;
import dev.troupe.internal.cache.TaskKeys;
import dev.troupe.internal.cache.Uncacheable;
import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.results.DurableTask;
import dev.troupe.internal.results.ResultKey;
import dev.troupe.internal.results.ValueNote;
import dev.troupe.internal.results.ValuePrint;
import dev.troupe.internal.session.Unrecorded;
import dev.troupe.internal.session.VariadicTask;
import dev.troupe.internal.spi.Bound;
import dev.troupe.internal.statics.WithStatics;
import dev.troupe.internal.storage.DamagedException;
import dev.troupe.internal.storage.FencedException;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.lang.invoke.SerializedLambda;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives each task its <em>slot</em>, under which its outcome is recorded, and the {@link Conditions} under which that
 * outcome holds. A slot is known from the submission alone: the task's scope, its function, its captures, the identities of
 * its refs, and how many equal tasks came before it. One thread uses it.
 */
final class TaskSlots implements AutoCloseable {
    /** Digests of what a task was given, and of all the code that it could run. */
    record Conditions(ResultKey inputs, ResultKey code) {}

    /** In place of a digest of code that has changed under the job, so that nobody knows which has run. */
    static final ResultKey UNKNOWN_CODE = ResultKey.ZERO;

    /** A task that can be recorded. */
    private static final class Named {
        final ResultKey slot;

        /** The slot that it would have if a lambda were known by its name, and not by its body. */
        final ResultKey namesake;

        final Call call;

        /** Its children's scope, once it has any. */
        @Nullable
        ResultKey family;

        /** The programs of the commands below it, by path. */
        Map<String, String> programsBelow = Map.of();

        Named(ResultKey slot, ResultKey namesake, Call call) {
            this.slot = slot;
            this.namesake = namesake;
            this.call = call;
        }
    }

    /** A function with its captures, and for a command the programs that it named when it was submitted. */
    private record Call(
            Code code, ValuePrint captures, @Nullable VariadicTask command, Map<String, String> programs) {}

    /** What all functions of one class share. */
    private static final class Code {
        final CodeDigests.Entry entry;
        final ResultKey name;
        final ResultKey body;

        /** By the code in the values. */
        final BoundedMap<List<String>, ResultKey> digests = new BoundedMap<>(100);

        final BoundedMap<List<String>, Predicate<String>> propertiesRead = new BoundedMap<>(100);

        final BoundedMap<List<String>, Boolean> usesFolder = new BoundedMap<>(100);

        Code(CodeDigests.Entry entry) {
            this.entry = entry;
            name = KeyDigest.of(entry.name);
            body = KeyDigest.of(entry.body);
        }
    }

    /** In place of a {@link Named}. */
    private static final Object LEFT_OUT = new Object();

    private final ValuePrinter printer;
    private final ValueKeys values;
    private final CodeDigests digests;
    private final KeyTable counts = new KeyTable();
    private final TaskFamilies families;

    /** The conditions of each recorded task, by its id, for those that come {@code after} it. */
    private final KeyTable finished = new KeyTable();

    private final Map<Class<?>, Code> codes = new HashMap<>();
    private final Code ofCommands = new Code(CodeDigests.Entry.named("a command"));
    private final Code unread = new Code(CodeDigests.Entry.named("a function that is not looked into"));
    private final BoundedMap<JvmProfile, Conditions> profiles = new BoundedMap<>(100);
    private final Set<RefId> ordinaryActors = new HashSet<>();
    private @Nullable Call lastCall;
    private byte @Nullable [] lastFunction;
    private @Nullable JvmProfile lastProfile;
    private Conditions ofLastProfile = new Conditions(ResultKey.ZERO, ResultKey.ZERO);

    /** The system properties that the last profile has from its submitter. */
    private Map<String, String> inherited = Map.of();

    /** The last profile's working folder. It is zero for a submitted job's, which has the same files in each attempt. */
    private ResultKey folder = ResultKey.ZERO;

    private boolean codeHasChanged;

    TaskSlots(ValuePrinter printer, ValueKeys values, ResultLog log, List<Path> classPath) {
        this.printer = printer;
        this.values = values;
        digests = new CodeDigests(classPath);
        families = new TaskFamilies(log, digests);
    }

    void ordinaryActor(RefId actor) {
        ordinaryActors.add(actor);
    }

    void leaveOut(RefId first, int results) {
        for (int i = 0; i < results; i++) {
            values.identify(first.plus(i), ValueKeys.LATE);
        }
    }

    /** Numbers a task now, unless an argument is known only by a value that it does not have yet. */
    void submitted(DurableTask task) throws FencedException, DamagedException, InterruptedException {
        var _ = name(task, false);
    }

    /** Returns the slot of a task whose arguments have been ready, or null if it is left out. */
    @Nullable
    ResultKey slotOf(DurableTask task) throws FencedException, DamagedException, InterruptedException {
        Named named = name(task, true);
        return named == null ? null : named.slot;
    }

    private @Nullable Named name(DurableTask task, boolean now)
            throws FencedException, DamagedException, InterruptedException {
        if (task.attachment == null) {
            try {
                task.attachment = workOut(task, now);
            } catch (ValueKeys.Unknown | StackOverflowError e) {
                task.attachment = LEFT_OUT;
            }
            if (LEFT_OUT.equals(task.attachment)) {
                leaveOut(task.id, task.results);
            }
        }
        return task.attachment instanceof Named named ? named : null;
    }

    private @Nullable Object workOut(DurableTask task, boolean now)
            throws FencedException, DamagedException, InterruptedException {
        KeyDigest digest = new KeyDigest()
                .add(task.scope.round)
                .add(task.results)
                .add(task.invocation.form().name())
                .add(requireNonNullElse(task.marks.name(), ""))
                .add(requireNonNullElse(task.marks.where().node(), ""));
        task.marks.where().selectors().forEach(label -> digest.add(label.toString()));
        BundleId bundle = task.marks.where().bundle();
        if (bundle != null) {
            digest.add(requireNonNullElse(bundle.group().name(), "")).add(bundle.index());
        }
        // Such a task may get its slot at once or much later, so others cannot know its results by that.
        boolean late = anyIsLate(task.arguments) || anyIsLate(task.after);
        if (late) {
            leaveOut(task.id, task.results);
        }
        for (List<ValueNote> awaited : List.of(argumentsOf(task), task.after)) {
            digest.add(awaited.size());
            for (ValueNote note : awaited) {
                ResultKey identity = values.identityOf(note);
                if (identity == null && !now) {
                    return null;
                }
                digest.add(requireNonNullElse(identity, ResultKey.ZERO));
            }
        }
        DurableTask parent = task.scope.parent;
        Named above = parent == null ? null : name(parent, true);
        Call call = parent != null && above == null ? null : callOf(task);
        if (call == null) {
            return LEFT_OUT;
        }
        digest.add(above == null ? ResultKey.ZERO : familyOf(above)).add(call.captures.digest());
        for (ValueNote captured : capturesOf(task, call)) {
            digest.add(values.steadyIdentityOf(captured));
        }
        ResultKey given = digest.finish();
        ResultKey first = given.xor(call.code.body);
        long before = parent == null ? countAtTheTop(first) : task.scope.counts.merge(first, 1L, Long::sum) - 1;
        ResultKey slot = first.occurrence(before);
        for (int i = 0; i < task.results && !late; i++) {
            values.identify(task.id.plus(i), slot.result(i));
        }
        addToAncestors(task, call.programs);
        return new Named(slot, given.xor(call.code.name).occurrence(before), call);
    }

    private boolean anyIsLate(List<ValueNote> notes) {
        return !notes.isEmpty() && notes.stream().anyMatch(values::isLate);
    }

    private ResultKey familyOf(Named parent) throws FencedException, DamagedException, InterruptedException {
        if (parent.family == null) {
            parent.family = families.familyOf(parent.slot, parent.namesake, parent.call.code.entry);
        }
        return parent.family;
    }

    /** A replayed task submits no command, so its record must answer for the programs of those below it. */
    void addToAncestors(DurableTask task, Map<String, String> programs) {
        for (DurableTask above = task.scope.parent; above != null && !programs.isEmpty(); above = above.scope.parent) {
            if (above.attachment instanceof Named named) {
                named.programsBelow = named.programsBelow.isEmpty() ? new TreeMap<>() : named.programsBelow;
                named.programsBelow.putAll(programs);
            }
        }
    }

    Map<String, String> programsBelow(DurableTask task) {
        return ((Named) requireNonNull(task.attachment)).programsBelow;
    }

    /** Notes the conditions under which a task's outcome is recorded. */
    void finished(DurableTask task, Conditions conditions) {
        for (int i = 0; i < task.results; i++) {
            finished.put(ValueKeys.keyOf(task.id.plus(i)), conditions.inputs.xor(conditions.code));
        }
    }

    private long countAtTheTop(ResultKey first) {
        long before = requireNonNullElse(counts.get(first), ResultKey.ZERO).low();
        counts.put(first, new ResultKey(0, before + 1));
        return before;
    }

    private static List<ValueNote> argumentsOf(DurableTask task) {
        return task.invocation.function() == null ? task.arguments.subList(1, task.arguments.size()) : task.arguments;
    }

    private static List<ValueNote> capturesOf(DurableTask task, Call call) {
        return ValueKeys.inOrder(
                call.captures.refs(),
                task.invocation.function() == null ? task.arguments.getFirst().inner : task.captures);
    }

    /** Returns null for a function that is {@link Unrecorded}. */
    private @Nullable Call callOf(DurableTask task) throws InterruptedException {
        Payload.Inline inline = task.invocation.function();
        if (inline != null && inline.bytes().length == 0) {
            // The deletion of an entity.
            return new Call(unread, printer.printOfCaptures(new Object[0]), null, Map.of());
        } else if (inline != null
                && lastCall != null
                && lastCall.command == null
                && Arrays.equals(inline.bytes(), lastFunction)) {
            return lastCall;
        }
        ValueNote large = inline == null ? task.arguments.getFirst() : null;
        if (!((large == null ? inline : large.outcome) instanceof Payload function)) {
            throw new ValueKeys.Unknown();
        }
        lastFunction = inline == null ? null : inline.bytes();
        lastCall = null;
        lastCall = values.read(large == null ? task.id : large.id, function, (bytes, decoding) -> {
                    try {
                        if (ValuePrinter.canDecode(bytes)) {
                            return callOf(requireNonNull(decoding.get()));
                        }
                    } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
                        // It is known by its bytes, like one that is too large.
                    }
                    return Optional.of(new Call(unread, ValuePrinter.unread(bytes, function.refs()), null, Map.of()));
                })
                .orElse(null);
        return lastCall;
    }

    private Optional<Call> callOf(Object sent) {
        Object whole = WithStatics.functionOf(sent);
        if (whole instanceof Unrecorded) {
            return Optional.empty();
        } else if (whole instanceof VariadicTask command) {
            return Optional.of(new Call(ofCommands, printer.printOf(command.identity()), command, command.programs()));
        }
        Object function = whole instanceof Bound bound ? bound.function() : whole;
        List<@Nullable Object> captures = new ArrayList<>();
        SerializedLambda form = ValueCodec.formOf(function).orElse(null);
        for (int i = 0; i < (form == null ? 1 : form.getCapturedArgCount()); i++) {
            captures.add(form == null ? function : form.getCapturedArg(i));
        }
        if (whole instanceof Bound bound) {
            captures.add(bound.last());
        }
        if (sent instanceof WithStatics with) {
            captures.addAll(with.pathsAndValues(printer.codec()));
        }
        Code code = codes.computeIfAbsent(function.getClass(), _ -> new Code(digests.entryOf(function)));
        return Optional.of(new Call(code, printer.printOfCaptures(captures.toArray()), null, Map.of()));
    }

    /** Takes a task that has a slot, and whose inputs are whole. Returns null if it can reach an ordinary actor. */
    @Nullable
    Conditions conditionsOf(DurableTask task) throws InterruptedException {
        Call call = ((Named) requireNonNull(task.attachment)).call;
        List<ValueNote> inputs = capturesOf(task, call);
        if (!argumentsOf(task).isEmpty()) {
            inputs = Stream.concat(inputs.stream(), argumentsOf(task).stream()).toList();
        }
        ValueKeys.Content content = values.contentOf(call.captures, inputs);
        if (reachesOrdinaryActor(content)) {
            return null;
        }
        Conditions ofProfile = conditionsOf(task.profile);
        ResultKey code = call.command == null ? codeOf(call.code, content.code()) : programsOf(call, call.command);
        ResultKey given = content.digest().xor(ofProfile.inputs);
        for (ValueNote earlier : task.after) {
            // It is waited for because of its effects, which other code or inputs would change.
            given = new KeyDigest()
                    .add(given)
                    .add(requireNonNullElse(finished.get(ValueKeys.keyOf(earlier.id)), ResultKey.ZERO))
                    .finish();
        }
        if (call.command != null || code.equals(UNKNOWN_CODE)) {
            return new Conditions(given, code);
        }
        code = code.xor(ofProfile.code);
        Boolean usesFolder = call.code.usesFolder.get(content.code());
        if (usesFolder == null) {
            usesFolder = digests.usesFolder(call.code.entry, content.code());
            call.code.usesFolder.put(content.code(), usesFolder);
        }
        if (usesFolder) {
            given = given.xor(folder);
        }
        if (!inherited.isEmpty()) {
            // Some differ from run to run, so only those count that the code could read.
            Predicate<String> isRead = call.code.propertiesRead.get(content.code());
            if (isRead == null) {
                isRead = digests.propertiesRead(call.code.entry, content.code()).or(TaskKeys::isReadByJdk);
                call.code.propertiesRead.put(content.code(), isRead);
            }
            for (Map.Entry<String, String> each : inherited.entrySet()) {
                if (isRead.test(each.getKey())) {
                    code = new KeyDigest()
                            .add(code)
                            .add(each.getKey())
                            .add(each.getValue())
                            .finish();
                }
            }
        }
        return new Conditions(given, code);
    }

    boolean reachesOrdinaryActor(ValueKeys.Content content) {
        return content.unnamedActor() || !Collections.disjoint(ordinaryActors, content.actors());
    }

    /** Of the JVM's options only system properties and assertions count, so that a job can be resumed with more memory. */
    @SuppressWarnings("ReferenceEquality") // A builder sends the same instance each time, which saves hashing it.
    private Conditions conditionsOf(JvmProfile profile) {
        if (profile != lastProfile) {
            Conditions known = profiles.get(profile);
            if (known == null) {
                KeyDigest env = new KeyDigest().add("env");
                new TreeMap<>(profile.env())
                        .forEach((name, value) -> env.add(name).add(value));
                KeyDigest properties = new KeyDigest().add("properties");
                profile.commandLine().stream()
                        .filter(option -> option.matches("(?s)-(D|[ed]s?a\\b|(en|dis)able(system)?assertions).*"))
                        .forEach(properties::add);
                known = new Conditions(env.finish(), properties.finish());
                profiles.put(profile, known);
            }
            inherited = profile.inheritedProperties();
            folder = profile.withoutShippedFolder().folder().map(KeyDigest::of).orElse(ResultKey.ZERO);
            lastProfile = profile;
            ofLastProfile = known;
        }
        return ofLastProfile;
    }

    private ResultKey codeOf(Code code, List<String> inValues) {
        ResultKey digest = code.digests.get(inValues);
        if (digest == null) {
            try {
                digest = KeyDigest.of(digests.digestOf(code.entry, inValues));
            } catch (RuntimeException | LinkageError | StackOverflowError e) {
                digest = UNKNOWN_CODE;
            }
            code.digests.put(inValues, digest);
        }
        return codeHasChanged ? UNKNOWN_CODE : digest;
    }

    /** A command may make a program that it names. If it has changed one, or the user has, nobody knows which ran. */
    private static ResultKey programsOf(Call call, VariadicTask command) {
        Map<String, String> now = command.programs();
        return now.entrySet().containsAll(call.programs.entrySet()) ? KeyDigest.of(TaskKey.write(now)) : UNKNOWN_CODE;
    }

    /** Looks at the class path, from which workers may load a class at any time. After a change no code is vouched for. */
    void checkCode() {
        try {
            digests.checkUnchanged();
        } catch (Uncacheable e) {
            codeHasChanged = true;
        }
    }

    @Override
    public void close() {
        counts.close();
        finished.close();
        digests.close();
    }
}
