package dev.troupe.internal.statics;

import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Judges a field that is written only by methods that work runs too. It is a memo if all that they put there follows from
 * the key under which they put it, so that any JVM would come to the same.
 */
final class SharedWriters {
    private final Writers writers;
    private final Draws draws;

    SharedWriters(Writers writers, Draws draws) {
        this.writers = writers;
        this.draws = draws;
    }

    Verdict.Origin originOf(Field field, boolean isContainer, List<Routine> shared) {
        if (!isContainer && !shared.stream().allMatch(each -> setsOnce(each, field))) {
            return Verdict.Origin.OWN;
        }
        Set<Routine> seen = new HashSet<>();
        if (shared.stream().noneMatch(each -> runsInDriver(each, field, seen))) {
            return Contents.isContainer(field.getType()) ? Verdict.Origin.INITIALIZER : Verdict.Origin.OWN;
        }
        boolean supplied = false;
        boolean drawn = false;
        boolean stamped = false;
        for (Routine writer : shared) {
            List<Term> values = Draws.storesOf(writer, field).toList();
            List<Term> keys = writer.flow().keys.stream()
                    .filter(key -> key.field().equals(field))
                    .map(Flow.Store::content)
                    .toList();
            List<Term> objects =
                    values.stream().flatMap(value -> objectsIn(writer, value)).toList();
            if (isContainer
                    && isSupplied(writer, objects, keys, SharedWriters::parametersThatAre, field, new HashSet<>())) {
                return Verdict.Origin.GIVEN;
            }
            supplied |= isSupplied(writer, values, keys, SharedWriters::parametersIn, field, new HashSet<>());
            stamped |= values.stream().anyMatch(draws::isDrawn);
            drawn |= values.stream()
                    .anyMatch(value ->
                            isContainer ? draws.isByChance(value) || isNumbered(value, field) : draws.isDrawn(value));
        }
        if (supplied) {
            return Verdict.Origin.SUPPLIED;
        } else if (isContainer) {
            return drawn ? Verdict.Origin.DRAWN : stamped ? Verdict.Origin.STAMPED : Verdict.Origin.MEMO;
        }
        return drawn && !draws.goesByFields(field.getType()) ? Verdict.Origin.DRAWN : Verdict.Origin.OWN;
    }

    boolean runsInDriver(Routine routine, Field field, Set<Routine> seen) {
        return seen.add(routine)
                && writers.callersOf(routine).stream()
                        .anyMatch(caller -> writers.remote.contains(caller)
                                ? runsInDriver(caller, field, seen)
                                : isDriversCall(caller, routine, field));
    }

    /** Takes a caller that work does not run. A lambda's body that work does run is only submitted there. */
    private boolean isDriversCall(Routine caller, Routine callee, Field field) {
        return !callee.name.contains("lambda$") && !writers.initializes(caller, field, new HashSet<>());
    }

    /** Returns the terms that a store puts in a container as they are. Of a function, that is a capture which it returns. */
    private static Stream<Term> objectsIn(Routine writer, Term store) {
        if (store.call == null) {
            return store.inCallee == null ? Stream.of(store) : Stream.empty();
        } else if (!store.call.contains(".compute")) {
            return store.sources.stream();
        }
        return writer.flow().sites.stream()
                .filter(site -> store.sources.stream()
                        .anyMatch(function -> function.inCallee != null && function.sources.equals(site.arguments())))
                .flatMap(site -> site.callee().flow().result.sources.stream()
                        .flatMap(returned -> parametersThatAre(site.callee(), returned).stream())
                        .filter(index -> index < site.arguments().size())
                        .map(site.arguments()::get));
    }

    private static Set<Integer> parametersThatAre(Routine routine, Term value) {
        return routine.flow()
                .parametersAmong(value.closure(
                        each -> each.field == null && each.call == null ? each.within.stream() : Stream.empty()));
    }

    /** The receiver does not count, as a memo may well call its methods. */
    private static Set<Integer> parametersIn(Routine routine, Term value) {
        Set<Integer> used = routine.flow().parametersIn(value);
        if (!routine.is(AccessFlag.STATIC)) {
            used.remove(0);
        }
        return used;
    }

    /** Follows the parameters that go into values, and not into their keys, up to a caller that only the driver runs. */
    private boolean isSupplied(
            Routine routine,
            List<Term> values,
            List<Term> keys,
            BiFunction<Routine, Term, Set<Integer>> parameters,
            Field field,
            Set<Routine> seen) {
        Set<Integer> ofValues = new HashSet<>();
        Set<Integer> ofKeys = new HashSet<>();
        values.forEach(value -> ofValues.addAll(parameters.apply(routine, value)));
        keys.forEach(key -> ofKeys.addAll(parameters.apply(routine, key)));
        if (ofKeys.containsAll(ofValues) || !seen.add(routine)) {
            return false;
        }
        for (Routine caller : writers.callersOf(routine)) {
            if (writers.remote.contains(caller)
                    ? isSupplied(
                            caller,
                            argumentsOf(caller, routine, ofValues),
                            argumentsOf(caller, routine, ofKeys),
                            parameters,
                            field,
                            seen)
                    : isDriversCall(caller, routine, field)) {
                return true;
            }
        }
        return false;
    }

    private static List<Term> argumentsOf(Routine caller, Routine callee, Set<Integer> which) {
        return caller.flow().sites.stream()
                .filter(site -> site.callee().signature.equals(callee.signature))
                .flatMap(site -> which.stream()
                        .filter(index -> index < site.arguments().size())
                        .map(site.arguments()::get))
                .toList();
    }

    /** Returns whether a value depends on how many came before it, as an id does. */
    private static boolean isNumbered(Term value, Field field) {
        Set<Term> origins = new HashSet<>(value.origins(_ -> true));
        for (Term each : List.copyOf(origins)) {
            if (each.inCallee != null) {
                origins.addAll(each.inCallee.get().origins(_ -> true));
            }
        }
        return origins.stream()
                .anyMatch(each -> each.call == null
                        ? each.field != null
                                && each.field.getType().isPrimitive()
                                && !Modifier.isFinal(each.field.getModifiers())
                                && each.field.getName().matches("(?i).*(next|last|count|seq|id).*")
                        : each.call.matches(".*\\.(getAndIncrement|incrementAndGet)\\(.*")
                                || (each.call.endsWith(".size()I")
                                        && each.sources.stream().anyMatch(whole -> field.equals(whole.field))));
    }

    /** Returns whether a method has an {@code if (field == null)}. */
    private static boolean setsOnce(Routine writer, Field field) {
        List<Instruction> steps = writer.instructions();
        return IntStream.range(1, steps.size())
                .anyMatch(i -> steps.get(i).opcode() == Opcode.IFNONNULL
                        && steps.get(i - 1) instanceof FieldInstruction access
                        && access.name().equalsString(field.getName()));
    }
}
