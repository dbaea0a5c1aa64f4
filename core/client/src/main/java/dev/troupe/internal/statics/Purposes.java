package dev.troupe.internal.statics;

import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;

/** Recognizes the uses of a static field for which a result does not depend on the driver's value. */
final class Purposes {
    private final OwnCode code;

    Purposes(OwnCode code) {
        this.code = code;
    }

    /** Returns whether some work makes nothing but log lines of a field, as of a start time. */
    boolean isOnlyLogged(Field field, Set<Routine> work) {
        Class<?> type = field.getType();
        Set<Term> seen = new HashSet<>();
        List<Routine> readers = work.stream()
                .filter(each -> each.uses().reads().contains(field))
                .filter(each ->
                        !(each.owner == field.getDeclaringClass() && each.signature.equals(Routine.INITIALIZER)))
                .toList();
        return (type.isPrimitive()
                        || type == String.class
                        || type == UUID.class
                        || type.getPackageName().equals("java.time"))
                && work.stream()
                        .flatMap(each -> each.uses().calls().stream())
                        .noneMatch(call -> call.owner().equals("java/lang/reflect/Field"))
                && readers.stream().noneMatch(each -> matters(each, term -> field.equals(term.field), work, seen));
    }

    /** Returns whether some work only asks a field's holder for its value, and makes nothing but log lines of that. */
    boolean isContentOnlyLogged(Field field, Set<Routine> work) {
        Set<Term> seen = new HashSet<>();
        Predicate<Term> content = term -> (term.call != null || term.callee != null)
                && !term.sources.isEmpty()
                && term.sources.stream().allMatch(source -> field.equals(source.field));
        return work.stream()
                .filter(each -> each.uses().reads().contains(field))
                .allMatch(each -> onlyAsks(each, field) && !matters(each, content, work, seen));
    }

    private static boolean onlyAsks(Routine routine, Field holder) {
        // Kotlin passes a holder through a variable.
        List<Instruction> steps = routine.instructions().stream()
                .filter(each -> each.opcode().kind() != Opcode.Kind.LOAD
                        && each.opcode().kind() != Opcode.Kind.STORE)
                .toList();
        for (int i = 0; i + 1 < steps.size(); i++) {
            if (steps.get(i) instanceof FieldInstruction access
                    && access.name().equalsString(holder.getName())
                    && !(steps.get(i + 1) instanceof InvokeInstruction call
                            && call.opcode() != Opcode.INVOKESTATIC
                            && call.typeSymbol().parameterCount() == 0)) {
                return false;
            }
        }
        return true;
    }

    /** Follows some terms of a method into its callees, and by its result into its callers. */
    private boolean matters(Routine routine, Predicate<Term> source, Set<Routine> work, Set<Term> seen) {
        if (mattersWithin(routine, source, seen)) {
            return true;
        } else if (!isMadeFrom(routine.flow().result, source)) {
            return false;
        } else if (routine.mayBeEntry() || routine.is(AccessFlag.SYNTHETIC)) {
            return true;
        }
        boolean isCalled = false;
        for (Routine caller : work) {
            if (!caller.equals(routine)
                    && caller.uses().calls().stream()
                            .anyMatch(call -> call.signature().equals(routine.signature))) {
                for (Flow.Site site : caller.flow().sites) {
                    if (site.callee().equals(routine)) {
                        isCalled = true;
                        if (!seen.add(site.result()) || matters(caller, site.result()::equals, work, seen)) {
                            return true;
                        }
                    }
                }
            }
        }
        return !isCalled;
    }

    private boolean mattersWithin(Routine routine, Predicate<Term> source, Set<Term> seen) {
        Flow flow = routine.flow();
        if (Stream.of(
                        flow.effects.stream(),
                        flow.stores.stream().map(Flow.Store::content),
                        flow.keys.stream().map(Flow.Store::content),
                        flow.parameters.stream().flatMap(each -> each.content.stream()))
                .flatMap(terms -> terms)
                .anyMatch(each -> isMadeFrom(each, source))) {
            return true;
        }
        for (Flow.Site site : flow.sites) {
            Routine callee = site.callee();
            for (int i = 0; i < site.arguments().size(); i++) {
                if (isMadeFrom(site.arguments().get(i), source)) {
                    Term parameter = callee.flow().parameter(i);
                    if (!callee.is(AccessFlag.STATIC)
                            || callee.is(AccessFlag.NATIVE)
                            || (seen.add(parameter) && mattersWithin(callee, parameter::equals, seen))) {
                        return true;
                    }
                }
            }
        }
        return false;
    }

    private static boolean isMadeFrom(Term value, Predicate<Term> source) {
        return value.origins(_ -> true).stream().anyMatch(source);
    }

    /** Returns whether a drawn value must differ between JVMs, or their ids or their random numbers would be the same. */
    boolean tellsJvmsApart(Field field, Set<Routine> work) {
        return isPrefixOfIds(field) || seedsGenerator(field, work);
    }

    /** A generator that an initializer makes has its seed before the driver's could arrive. */
    private static boolean seedsGenerator(Field field, Set<Routine> work) {
        return work.stream()
                .filter(each -> !each.name.startsWith("<"))
                .anyMatch(each -> each.uses().writes().stream()
                        .filter(made ->
                                RandomGenerator.class.isAssignableFrom(made.getType()) && lastsAsLong(made, field))
                        .flatMap(made -> Draws.storesOf(each, made))
                        .anyMatch(generator -> isMadeFrom(generator, term -> isOrReturns(term, field))));
    }

    private static boolean lastsAsLong(Field other, Field field) {
        return Modifier.isStatic(other.getModifiers())
                || (!Modifier.isStatic(field.getModifiers()) && other.getDeclaringClass() == field.getDeclaringClass());
    }

    /** Returns whether its class joins a field to a count. Each JVM counts for itself, so only the field keeps such ids apart. */
    private boolean isPrefixOfIds(Field field) {
        return code.routinesOf(field.getDeclaringClass()).values().stream()
                .anyMatch(each -> each.uses().writes().stream()
                        .filter(count -> lastsAsLong(count, field) && !count.equals(field))
                        .filter(count ->
                                ((count.getType() == AtomicInteger.class || count.getType() == AtomicLong.class)
                                                && Counts.changesBy(List.of(each), count) != Counts.Changes.ASSIGNS)
                                        || each.uses().counts().contains(count))
                        .anyMatch(count -> isMadeFrom(each.flow().result, term -> count.equals(term.field))
                                && isMadeFrom(each.flow().result, term -> isOrReturns(term, field))));
    }

    private static boolean isOrReturns(Term term, Field field) {
        return field.equals(term.field)
                || (term.inCallee != null && isMadeFrom(term.inCallee.get(), inner -> field.equals(inner.field)));
    }

    /** Returns whether some work uses a container only within methods that begin by clearing it. */
    boolean isScratch(Field field, Set<Routine> work) {
        List<Routine> users = work.stream()
                .filter(each -> each.uses().reads().contains(field)
                        || each.uses().writes().contains(field))
                .toList();
        List<Routine> within = new ArrayList<>(
                users.stream().filter(each -> clearsFirst(each, field)).toList());
        Set<Routine> seen = new HashSet<>(within);
        for (int i = 0; i < within.size(); i++) {
            Routine caller = within.get(i);
            for (Routine.Call call : caller.uses().calls()) {
                Routine callee = code.routine(caller.owner, call.owner(), call.signature());
                if (callee != null && seen.add(callee)) {
                    within.add(callee);
                }
            }
        }
        return !users.isEmpty()
                && seen.containsAll(users)
                && work.stream()
                        .filter(each -> !seen.contains(each))
                        .noneMatch(outside -> outside.uses().calls().stream()
                                .map(call -> code.routine(outside.owner, call.owner(), call.signature()))
                                .anyMatch(callee ->
                                        callee != null && users.contains(callee) && !clearsFirst(callee, field)));
    }

    private boolean clearsFirst(Routine routine, Field field) {
        List<Instruction> steps = routine.instructions();
        for (int i = 0; i + 1 < steps.size(); i++) {
            Instruction step = steps.get(i);
            if (step instanceof FieldInstruction access
                    && field.equals(code.field(
                            routine.owner,
                            access.owner().asInternalName(),
                            access.name().stringValue()))) {
                return steps.get(i + 1) instanceof InvokeInstruction call
                        && call.name().equalsString("clear");
            } else if (step.opcode().kind() == Opcode.Kind.BRANCH
                    || step.opcode().name().endsWith("SWITCH")
                    || (step instanceof InvokeInstruction call
                            && code.find(routine.owner, call.owner().asInternalName()) != null)) {
                return false;
            }
        }
        return false;
    }
}
