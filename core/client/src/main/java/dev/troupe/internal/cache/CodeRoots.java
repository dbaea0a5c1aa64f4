package dev.troupe.internal.cache;

import dev.troupe.internal.cache.MethodCode.Call;
import dev.troupe.internal.cache.MethodCode.Creation;
import dev.troupe.internal.cache.MethodCode.Use;
import dev.troupe.internal.codec.Fingerprint;
import java.lang.invoke.SerializedLambda;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The code in a task's function and arguments, from which all else that it runs is reached. Lists are sorted, so that
 * equal roots are walked alike in every JVM.
 *
 * @param home the class that has the function
 * @param body the function's own lambda, or the method that it refers to
 * @param whyUnknown null unless there are roots that could not be found
 */
record CodeRoots(
        String home,
        @Nullable Call body,
        List<String> classes,
        List<Use> uses,
        @Nullable String whyUnknown) {
    static final String URL = "java/net/URL";
    static final CodeRoots NONE = new CodeRoots("", null, List.of(), List.of(), null);

    static CodeRoots unknown(String why) {
        return new CodeRoots("", null, List.of(), List.of(), why);
    }

    static CodeRoots of(Fingerprint value) {
        List<String> classes = value.classes().stream()
                .map(CodeRoots::nameOf)
                .filter(name -> name.equals(URL) || !Indirection.isPlatform(name))
                .toList();
        List<Use> uses =
                value.lambdas().stream().flatMap(form -> usesOf(form).stream()).toList();
        return NONE.and(new CodeRoots("", null, classes, uses, null));
    }

    /** Returns the roots of a task's own function, without what it captures. */
    static CodeRoots ofFunction(SerializedLambda form) {
        List<Use> uses = usesOf(form);
        Call body = uses.getLast() instanceof Call ? (Call) uses.removeLast() : null;
        return new CodeRoots(form.getCapturingClass(), body, List.of(), uses, null);
    }

    static CodeRoots ofFunction(Class<?> type) {
        return new CodeRoots(nameOf(type), null, List.of(), List.of(), null);
    }

    /** Returns false for a method reference. */
    static boolean isExpression(SerializedLambda form) {
        return form.getImplMethodName().startsWith("lambda$") && !Indirection.isPlatform(form.getImplClass());
    }

    private static List<Use> usesOf(SerializedLambda form) {
        List<Use> uses = new ArrayList<>();
        // Decoding it initializes the class that made it, as a static call does.
        uses.add(new Call(form.getCapturingClass(), "<clinit>", "()V", false, null));
        uses.add(new Creation(form.getFunctionalInterfaceClass()));
        uses.addAll(MethodCode.usesOf(
                form.getImplMethodKind(),
                form.getImplClass(),
                form.getImplMethodName(),
                form.getImplMethodSignature()));
        return uses;
    }

    private static String nameOf(Class<?> type) {
        return type.isArray()
                ? nameOf(type.componentType())
                : (type.isPrimitive() ? Object.class : type).getName().replace('.', '/');
    }

    /** Adds the roots of a capture or an argument. */
    CodeRoots and(CodeRoots other) {
        return new CodeRoots(
                home,
                body,
                Stream.concat(classes.stream(), other.classes.stream())
                        .distinct()
                        .sorted()
                        .toList(),
                Stream.concat(uses.stream(), other.uses.stream())
                        .distinct()
                        .sorted(Comparator.comparing(Use::toString))
                        .toList(),
                whyUnknown == null ? other.whyUnknown : whyUnknown);
    }
}
