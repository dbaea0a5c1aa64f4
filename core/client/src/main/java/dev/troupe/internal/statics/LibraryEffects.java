package dev.troupe.internal.statics;

import dev.troupe.internal.statics.Routine.Call;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds where a library keeps what it is given by a call that is made only for its effect, whatever its name, as in {@code
 * Lib.alias(a, b)} or {@code Lib.builder().rate(5).install()}.
 */
final class LibraryEffects {
    private static final int DEPTH = 3;

    private final LibraryCode libraries;

    LibraryEffects(LibraryCode libraries) {
        this.libraries = libraries;
    }

    /** Takes one of the program's methods, and the beginning of a library's internal names. */
    Stream<StaticPath> of(Routine user, String prefix) {
        return statementsOf(user, prefix).stream().flatMap(call -> {
            List<Routine> run = libraries.behind(user, call, DEPTH);
            Stream<Field> statics = run.stream()
                    .flatMap(each -> each.uses().writes().stream()
                            .filter(field -> Modifier.isStatic(field.getModifiers()))
                            .filter(field -> keeps(each, field) || (each.equals(run.getFirst()) && isSwitch(each))));
            return Stream.concat(
                    statics.map(field -> new StaticPath(List.of(field))),
                    run.stream().flatMap(this::keptInSingletons));
        });
    }

    private static Set<Call> statementsOf(Routine user, String prefix) {
        Set<Call> found = new HashSet<>();
        List<Instruction> steps = user.instructions();
        for (int i = 0; i + 1 < steps.size(); i++) {
            if (steps.get(i) instanceof InvokeInstruction call
                    && call.owner().asInternalName().startsWith(prefix)
                    && !call.name().equalsString("<init>")
                    && (call.type().stringValue().endsWith(")V")
                            || Set.of(Opcode.POP, Opcode.POP2)
                                    .contains(steps.get(i + 1).opcode()))) {
                found.add(new Call(call.owner().asInternalName(), call.name().stringValue() + call.type(), false));
            }
        }
        return found;
    }

    /** A method that does nothing but assign has no other set-up of which a field could be the flag. */
    private static boolean isSwitch(Routine method) {
        return method.uses().calls().isEmpty() && method.uses().counts().isEmpty();
    }

    /** Returns whether a method puts something of its arguments in a field. For a static field, its receiver is one. */
    static boolean keeps(Routine method, Field field) {
        int first = method.is(AccessFlag.STATIC) || Modifier.isStatic(field.getModifiers()) ? 0 : 1;
        return !method.name.startsWith("<")
                && (!Modifier.isFinal(field.getModifiers()) || Contents.isReplaceable(field.getType()))
                && Draws.storesOf(method, field)
                        .flatMap(value -> method.flow().parametersAmong(value.origins(_ -> true)).stream())
                        .anyMatch(index -> index >= first);
    }

    /** Returns what a static method passes on to a static object, as by {@code INSTANCE.rate = rate}. */
    private Stream<StaticPath> keptInSingletons(Routine method) {
        if (!method.is(AccessFlag.STATIC) || method.signature.contains("()")) {
            return Stream.empty();
        }
        List<Routine> near = Stream.concat(
                        Stream.of(method),
                        method.uses().calls().stream()
                                .flatMap(call -> Stream.ofNullable(
                                        libraries.code.routine(method.owner, call.owner(), call.signature()))))
                .toList();
        return near.stream()
                .filter(each -> each.equals(method) || (each.is(AccessFlag.STATIC) && each.signature.contains("()L")))
                .flatMap(each -> each.uses().reads().stream())
                .filter(root -> Modifier.isStatic(root.getModifiers()) && libraries.code.has(root.getType()))
                .flatMap(root -> near.stream()
                        .flatMap(each -> each.uses().writes().stream()
                                .filter(field -> !Modifier.isStatic(field.getModifiers())
                                        && field.getDeclaringClass().isAssignableFrom(root.getType())
                                        && keeps(each, field)))
                        .map(field -> new StaticPath(List.of(root, field))));
    }
}
