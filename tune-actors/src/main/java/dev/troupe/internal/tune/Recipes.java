package dev.troupe.internal.tune;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.program.ArgumentTemplate;
import dev.troupe.internal.program.Digests;
import dev.troupe.internal.program.ProgramTrainable;
import dev.troupe.internal.program.TrialProgram;
import dev.troupe.internal.tune.store.Recipe;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.ClassEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.Temporal;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collection;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Describes what an experiment's trials run, in terms that are the same in each JVM. */
final class Recipes {
    private static final int DEEPEST = 4;
    private static final int MOST_ELEMENTS = 1000;
    private static final int MOST_CLASSES = 1000;

    private Recipes() {}

    static Recipe of(ExperimentOptions options, int iterations) {
        Map<String, String> inputs = new TreeMap<>();
        if (options.function instanceof ProgramTrainable trainable) {
            TrialProgram program = trainable.program();
            program.env().forEach((name, value) -> inputs.put("the variable " + name, digest(value)));
            List<String> words = program.command().stream()
                    .flatMap(List::stream)
                    .map(ArgumentTemplate::text)
                    .toList();
            return new Recipe("the command " + ArgumentTemplate.format(words), inputs, options.files, iterations);
        }
        options.env.forEach((name, value) -> inputs.put("the variable " + name, digest(value)));
        Class<?> type = options.function.getClass();
        Optional<SerializedLambda> lambda = lambdaOf(options.function);
        String owner =
                lambda.map(SerializedLambda::getImplClass).orElse(type.getName().replace('.', '/'));
        String name = owner.replace('/', '.')
                + lambda.map(each -> "::" + each.getImplMethodName()).orElse("");
        Map<String, String> code = classes(owner, type.getClassLoader());
        // These may be settings, or as well a scratch folder or a flag that differs in each run, so they count as an
        // edit.
        code.put("the values that it captures", digest(fields(options.function, 0)));
        return new Recipe("the function " + name, inputs, code, iterations);
    }

    private static String digest(String text) {
        return Digests.of(text.getBytes(UTF_8));
    }

    private static Optional<SerializedLambda> lambdaOf(Object function) {
        if (!function.getClass().isHidden()) {
            return Optional.empty();
        }
        try {
            Method replace = function.getClass().getDeclaredMethod("writeReplace");
            return replace.trySetAccessible() && replace.invoke(function) instanceof SerializedLambda lambda
                    ? Optional.of(lambda)
                    : Optional.empty();
        } catch (ReflectiveOperationException notSerializable) {
            return Optional.empty();
        }
    }

    /** Spells out settings. Refs, handles and most of the JDK's objects differ in each run, and are left out. */
    private static String plain(@Nullable Object value, int depth) {
        return switch (value) {
            case null -> "null";
            case Enum<?> constant -> constant.name();
            case String _, Boolean _, Character _, Path _, Duration _ -> value.toString();
            case Byte _, Short _, Integer _, Long _, Float _, Double _ -> value.toString();
            case BigDecimal _, BigInteger _, Temporal _, File _, URI _ -> value.toString();
            case Object _ when depth > DEEPEST -> "";
            case Optional<?> optional -> all(optional.stream(), depth).toString();
            case Object[] array -> all(Stream.of(array), depth).toString();
            case Object _ when value.getClass().isArray() -> "" + Arrays.deepHashCode(new Object[] {value});
            case List<?> list -> all(list.stream(), depth) + (list.size() > MOST_ELEMENTS ? " of " + list.size() : "");
            case Set<?> set -> unordered(set, depth);
            case Map<?, ?> map -> unordered(map.entrySet(), depth);
            case Map.Entry<?, ?> entry -> plain(entry.getKey(), depth) + "=" + plain(entry.getValue(), depth);
            case Object _ when value.getClass().getName().startsWith("dev.troupe.internal.") -> "";
            case Object _ when !value.getClass().getModule().isNamed() -> fields(value, depth + 1);
            default -> "";
        };
    }

    private static List<String> all(Stream<?> values, int depth) {
        return values.limit(MOST_ELEMENTS).map(each -> plain(each, depth + 1)).toList();
    }

    private static String unordered(Collection<?> values, int depth) {
        return values.size() > MOST_ELEMENTS
                ? Integer.toString(values.size())
                : all(values.stream(), depth).stream().sorted().collect(Collectors.joining(",", "{", "}"));
    }

    private static String fields(Object holder, int depth) {
        Map<String, String> values = new TreeMap<>();
        for (Field field : Stream.<Class<?>>iterate(holder.getClass(), Objects::nonNull, Class::getSuperclass)
                .flatMap(level -> Stream.of(level.getDeclaredFields()))
                .toList()) {
            if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0 && field.trySetAccessible()) {
                try {
                    values.put(field.getName(), plain(field.get(holder), depth));
                } catch (IllegalAccessException e) {
                    throw new LinkageError(field + " was made accessible", e);
                }
            }
        }
        return values.toString();
    }

    /** Digests a class, and those that it leads to in the same jar or folder. */
    private static Map<String, String> classes(String first, ClassLoader loader) {
        Map<String, String> digests = new TreeMap<>();
        Set<String> seen = new HashSet<>(Set.of(first));
        Deque<String> left = new ArrayDeque<>(seen);
        String home = homeOf(first, loader);
        while (!left.isEmpty() && digests.size() < MOST_CLASSES) {
            String name = left.remove();
            try (InputStream in =
                    homeOf(name, loader).equals(home) ? loader.getResourceAsStream(name + ".class") : null) {
                if (in != null) {
                    byte[] bytes = in.readAllBytes();
                    digests.put(name.replace('/', '.'), Digests.of(bytes));
                    for (PoolEntry entry : ClassFile.of().parse(bytes).constantPool()) {
                        if (entry instanceof ClassEntry used && seen.add(used.asInternalName())) {
                            left.add(used.asInternalName());
                        }
                    }
                }
            } catch (IOException e) {
                throw new UncheckedIOException("cannot read the class " + name + ": " + e.getMessage(), e);
            }
        }
        return digests;
    }

    private static String homeOf(String name, ClassLoader loader) {
        URL found = loader.getResource(name + ".class");
        return found == null ? "" : found.toString().replace(name + ".class", "");
    }
}
