package dev.troupe.internal.cache;

import java.util.List;
import java.util.function.Function;

/** Where a value in a task's code comes from, as far as that matters to the name of a file. */
sealed interface NameSource {
    enum Origin implements NameSource {
        /** Any string, path or file in the task's captures and arguments. */
        GIVEN,

        /** An object that the code has just made. */
        NEW,

        COMPUTED
    }

    record Text(String text) implements NameSource {}

    /** A variable, a parameter, a field or a method's result, which has any value that is ever put there. */
    record Place(String name) implements NameSource {}

    /** A name that is made of others. */
    record Joined(List<NameSource> parts, Function<List<String>, Object> how) implements NameSource {}

    /** Anything in an array or a collection. */
    record Member(NameSource container) implements NameSource {}

    /** An array that is being filled for a call. */
    record Varargs(List<NameSource> members) implements NameSource {}
}
