package dev.troupe.internal.codec;

import java.io.IOException;
import java.io.ObjectInputValidation;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What is known about one value while it is read.
 *
 * <p>In a cycle, a set is given members whose fields are not read yet, so it may misplace them, drop them or throw.
 * Such a value is read twice. The first pass fills the fields, and overlooks failures inside a cycle. The second goes
 * over the same plain objects, which are whole by then, and makes all the others anew.
 */
final class ReadContext {
    /** Whether the encoding is of format 1, which has no object headers, and numbers enum constants. */
    final boolean firstFormat;

    final @Nullable UnaryOperator<@Nullable Object> filter;

    /** The draft, if this process is reading what it has just written. */
    final @Nullable WriteContext draft;

    /** If present, constants stay copies, and their fields are noted here. */
    final @Nullable Map<Object, Field> copiedConstants;

    /** The number of the innermost object that could not be read. */
    int failedId = -1;

    int handlesRead;

    /** The classes of an older caller whose objects are known to be whole. Null until there is one. */
    @Nullable
    Set<PeerFields> whole;

    private final List<Validation> validations = new ArrayList<>();
    private final List<Runnable> betweenPasses = new ArrayList<>();
    private boolean secondPassWanted;
    private boolean secondPass;

    private record Validation(ObjectInputValidation check, int priority) {}

    ReadContext(boolean firstFormat, @Nullable UnaryOperator<@Nullable Object> filter) {
        this.firstFormat = firstFormat;
        this.filter = filter;
        draft = null;
        copiedConstants = null;
    }

    ReadContext(WriteContext draft, @Nullable Map<Object, Field> copiedConstants) {
        firstFormat = false;
        filter = null;
        this.draft = draft;
        this.copiedConstants = copiedConstants;
    }

    boolean isSecondPass() {
        return secondPass;
    }

    void wantSecondPass() {
        secondPassWanted = true;
    }

    void beforeSecondPass(Runnable step) {
        if (!secondPass) {
            betweenPasses.add(step);
        }
    }

    /** Returns whether there is a second pass. */
    boolean beginSecondPass() {
        if (!secondPassWanted) {
            return false;
        }
        secondPass = true;
        handlesRead = 0;
        validations.clear();
        betweenPasses.forEach(Runnable::run);
        return true;
    }

    void validateAtEnd(ObjectInputValidation check, int priority) {
        validations.add(new Validation(check, priority));
    }

    void validate() {
        if (validations.isEmpty()) {
            return;
        }
        validations.sort(Comparator.comparingInt(Validation::priority));
        try {
            while (!validations.isEmpty()) {
                validations.removeLast().check().validateObject();
            }
        } catch (IOException e) {
            throw NotEncodableException.unreadable("a value", e);
        }
    }
}
