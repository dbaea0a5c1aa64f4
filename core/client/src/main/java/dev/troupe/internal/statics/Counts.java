package dev.troupe.internal.statics;

import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.reflect.Field;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The numbers that both a driver and its work change. */
final class Counts {
    /** What a driver's methods do to one. */
    enum Changes {
        ASSIGNS,
        ADDS,
        BOTH
    }

    private static final Pattern ADDING = Pattern.compile("(?i).*/Atomic\\w+\\.\\w*(add|crement|update|accumulate).*");

    private Counts() {}

    /** Returns whether work only adds to a field, as for statistics, so that nothing else depends on its value. */
    static boolean isOnlyAddedTo(Field field, Collection<Routine> work) {
        for (Routine routine : work) {
            if (routine.uses().reads().contains(field)) {
                List<Instruction> steps = routine.instructions();
                int unspent = 0;
                for (int i = 0; i < steps.size(); i++) {
                    if (steps.get(i) instanceof FieldInstruction access
                            && access.name().equalsString(field.getName())) {
                        if (access.opcode() == Opcode.GETSTATIC || access.opcode() == Opcode.GETFIELD) {
                            unspent += steps.get(i + 1).opcode().kind() == Opcode.Kind.STACK ? 2 : 1;
                        } else if (steps.get(i - 1).opcode().kind() == Opcode.Kind.OPERATOR) {
                            unspent--;
                        }
                    }
                }
                if (unspent > 0) {
                    return false;
                }
            }
        }
        return true;
    }

    static Changes changesBy(Collection<Routine> writers, Field field) {
        boolean adds = false;
        boolean assigns = false;
        for (Routine writer : writers) {
            for (Term value : Draws.storesOf(writer, field).toList()) {
                boolean isSum =
                        (value.call != null && ADDING.matcher(value.call).matches())
                                || value.origins(_ -> true).stream().anyMatch(term -> field.equals(term.field));
                adds |= isSum;
                assigns |= !isSum;
            }
        }
        return !adds ? Changes.ASSIGNS : assigns ? Changes.BOTH : Changes.ADDS;
    }

    /** Returns whether a driver has added to a number. If it does both, one that has fallen is taken to be reset. */
    static boolean isAddition(Changes changes, @Nullable Object before, @Nullable Object now) {
        return before instanceof Number earlier
                && now instanceof Number later
                && (later instanceof AtomicInteger
                        || later instanceof AtomicLong
                        || later instanceof Integer
                        || later instanceof Long
                        || later instanceof Double)
                && (changes == Changes.ADDS
                        || (changes == Changes.BOTH && later.doubleValue() > earlier.doubleValue()));
    }

    /** Adds to a worker's number what the driver has added to its own. */
    static void add(StaticPath path, Number own, Number before, Number now) throws ReflectiveOperationException {
        long step = now.longValue() - before.longValue();
        switch (own) {
            case AtomicInteger count -> count.addAndGet((int) step);
            case AtomicLong count -> count.addAndGet(step);
            case Integer count -> path.assign(count + (int) step);
            case Long count -> path.assign(count + step);
            default -> path.assign(own.doubleValue() + (now.doubleValue() - before.doubleValue()));
        }
    }
}
