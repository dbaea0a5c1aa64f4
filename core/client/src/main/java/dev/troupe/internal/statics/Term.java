package dev.troupe.internal.statics;

import java.lang.reflect.Field;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One value in a {@link Flow}. */
final class Term {
    /** What it is computed from. */
    final List<Term> sources = new ArrayList<>(2);

    /** What is put in it afterwards. */
    final List<Term> content = new ArrayList<>(0);

    /** What it may be, or be a part of. */
    final List<Term> within = new ArrayList<>(0);

    /** The program's field that it is read from. */
    @Nullable
    Field field;

    /** The class, name and descriptor of the JDK's or a library's method that makes it. */
    @Nullable
    String call;

    /** What it is in the program's method that makes it. */
    @Nullable
    Supplier<Term> inCallee;

    /** That method. */
    @Nullable
    Routine callee;

    /** The method that it runs, if it is a lambda or a method reference. */
    Routine.@Nullable Call body;

    /** The internal name of its class, if it is made with {@code new}. */
    @Nullable
    String type;

    /** Whether it stands for what its {@link #call} puts in an object, and not for the result. */
    boolean isChange;

    /** Whether it is one {@code long} less another, or their order. */
    boolean isDifference;

    static Term of(List<Term> sources) {
        Term made = new Term();
        made.sources.addAll(sources);
        return made;
    }

    /** Returns whether it stands for what one of the program's methods might put in an argument. */
    boolean isGuess() {
        return inCallee != null && callee == null;
    }

    Term partOf(Term whole) {
        sources.add(whole);
        within.add(whole);
        return this;
    }

    /** Returns all that changes when it does, itself included. */
    Set<Term> wholes() {
        return closure(each -> each.within.stream());
    }

    /** Returns all that goes into it within its method, as far as the terms on the way pass a test. */
    Set<Term> origins(Predicate<Term> isFollowed) {
        return closure(each -> isFollowed.test(each) ? each.inputs() : Stream.empty());
    }

    Stream<Term> inputs() {
        return Stream.concat(sources.stream(), content.stream());
    }

    Set<Term> closure(Function<Term, Stream<Term>> next) {
        Set<Term> found = new HashSet<>(List.of(this));
        Deque<Term> left = new ArrayDeque<>(found);
        for (Term each = left.poll(); each != null; each = left.poll()) {
            next.apply(each).filter(found::add).forEach(left::add);
        }
        return found;
    }
}
