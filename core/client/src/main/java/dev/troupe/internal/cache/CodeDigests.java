package dev.troupe.internal.cache;

import dev.troupe.internal.cache.MethodCode.Access;
import dev.troupe.internal.cache.MethodCode.Call;
import dev.troupe.internal.cache.MethodCode.Creation;
import dev.troupe.internal.cache.MethodCode.Use;
import dev.troupe.internal.codec.Fingerprint;
import dev.troupe.internal.codec.ValueCodec;
import java.lang.invoke.SerializedLambda;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Digests a task's code by the cache's rule, for a durable job, which records tasks whatever else they reach. The code in
 * a value is named by lines of text, which can be stored. One thread uses an instance.
 */
public final class CodeDigests implements AutoCloseable {
    /** Stands for the code in a value that is not looked into, for which the whole class path counts. */
    public static final List<String> ANY = List.of("any");

    /**
     * The code of a task's own function. */
    public static final class Entry {
        /** Tells it from all other functions of one version of the code. */
        public final String name;

        /** Outlasts any edit but one to a lambda's own body. */
        public final String body;

        private final CodeRoots roots;

        /** Null unless it is a lambda. */
        private final @Nullable SerializedLambda form;

        private Entry(String name, String body, CodeRoots roots) {
            this(name, body, roots, null);
        }

        private Entry(String name, String body, CodeRoots roots, @Nullable SerializedLambda form) {
            this.form = form;
            this.name = name;
            this.body = body;
            this.roots = roots;
        }

        /** Stands for a function that has no code on the class path. */
        public static Entry named(String name) {
            return new Entry(name, name, CodeRoots.NONE);
        }
    }

    private final ClassPathFiles files;
    private final TaskCode code;

    /** Must be made as the job begins. */
    public CodeDigests(List<Path> classPath) {
        files = new ClassPathFiles(classPath);
        code = new TaskCode(files, true);
    }

    public static List<String> linesOf(Fingerprint value) {
        CodeRoots roots = CodeRoots.of(value);
        return Stream.concat(
                        roots.classes().stream().map(type -> "class;" + type),
                        roots.uses().stream().map(CodeDigests::lineOf))
                .toList();
    }

    /** No name has a semicolon, and a descriptor comes last. */
    private static String lineOf(Use use) {
        return switch (use) {
            case Call call ->
                String.join(";", call.virtual() ? "virtual" : "call", call.owner(), call.name(), call.descriptor());
            case Access access -> String.join(";", "field", access.owner(), access.field());
            case Creation creation -> "new;" + creation.type();
            case MethodCode.Literal literal -> "class;" + literal.type();
        };
    }

    private static CodeRoots rootsOf(List<String> lines) {
        List<String> classes = new ArrayList<>();
        List<Use> uses = new ArrayList<>();
        for (String line : lines) {
            String[] words = line.split(";", 4);
            switch (words[0]) {
                case "class" -> classes.add(words[1]);
                case "new" -> uses.add(new Creation(words[1]));
                case "field" -> uses.add(new Access(words[1], words[2], false));
                case "call", "virtual" ->
                    uses.add(new Call(words[1], words[2], words[3], words[0].equals("virtual"), null));
                default -> {
                    return CodeRoots.unknown("a value is not looked into");
                }
            }
        }
        return new CodeRoots("", null, classes, uses, null);
    }

    public Entry entryOf(Object function) {
        SerializedLambda form = ValueCodec.formOf(function).orElse(null);
        if (form == null) {
            String name = function.getClass().getName();
            return new Entry(name, name, CodeRoots.ofFunction(function.getClass()));
        }
        return entryOf(form);
    }

    public Entry entryOf(SerializedLambda form) {
        String around = form.getImplMethodKind()
                + form.getImplClass()
                + form.getImplMethodSignature()
                + form.getInstantiatedMethodType();
        String name = around + form.getImplMethodName();
        return new Entry(
                name,
                CodeRoots.isExpression(form)
                        ? bodyOf(form).map(body -> around + body).orElse(name)
                        : name,
                CodeRoots.ofFunction(form),
                form);
    }

    /** Returns whether the class path has a class. */
    public boolean has(String internalName) {
        return files.having(internalName + ".class").findAny().isPresent();
    }

    /** Returns whether the class of a lambda has a method with the {@link Entry#body} that some function once had. */
    public boolean hasSibling(Entry function, String body) {
        try {
            ClassCode owner = function.form == null ? null : code.find(function.form.getImplClass());
            return owner == null
                    || owner.methods.keySet().stream()
                            .anyMatch(signature -> body.endsWith(owner.method(signature).digest));
        } catch (Uncacheable changed) {
            return true;
        }
    }

    private Optional<String> bodyOf(SerializedLambda form) {
        String signature = form.getImplMethodName() + form.getImplMethodSignature();
        try {
            return Optional.ofNullable(code.find(form.getImplClass()))
                    .filter(owner -> owner.methods.containsKey(signature))
                    .map(owner -> owner.method(signature).digest);
        } catch (Uncacheable changed) {
            return Optional.empty();
        }
    }

    /** Digests all that a function could run, with the code in its values. Throws {@link Uncacheable} if that has changed under the job. */
    public String digestOf(Entry function, List<String> lines) {
        return TaskKey.write(code.coverageOf(function.roots.and(rootsOf(lines))).parts());
    }

    /** Returns a test of whether such code could read a system property. */
    public Predicate<String> propertiesRead(Entry function, List<String> lines) {
        return code.coverageOf(function.roots.and(rootsOf(lines))).readsProperty();
    }

    /** Returns whether such code could name a file by a relative path. */
    public boolean usesFolder(Entry function, List<String> lines) {
        return code.coverageOf(function.roots.and(rootsOf(lines))).usesFolder();
    }

    /** Throws {@link Uncacheable} if a file that went into a digest has changed since. */
    public void checkUnchanged() {
        files.checkUnchanged();
    }

    @Override
    public void close() {
        files.close();
    }
}
