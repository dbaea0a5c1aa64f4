package dev.troupe.internal.cache;

import dev.troupe.internal.channel.BoundedMap;
import java.lang.classfile.MethodModel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Digests all the code on a job's class path that a task could run, and as little else as can be told apart. Each class
 * is read once, and each set of roots walked once. One thread uses it.
 */
final class TaskCode {
    private static final int WALKS_REMEMBERED = 1000;

    /**
     * What some code depends on.
     *
     * @param parts digests, by what a user would call the thing
     * @param variables those of the environment that it reads by name
     * @param anyVariable whether it may read others
     * @param files null if it opens none
     * @param usesFolder whether it could name a file by a relative path
     */
    record Coverage(
            NavigableMap<String, String> parts,
            NavigableSet<String> variables,
            boolean anyVariable,
            @Nullable FileNameTracer files,
            Predicate<String> readsProperty,
            boolean usesFolder) {}

    /** A type and all its supertypes: those that can be followed, and the first on each path that cannot. */
    record Ancestry(Set<ClassCode> classes, Set<String> outside) {}

    private final ClassPathFiles files;
    private final Map<String, Optional<ClassCode>> classes = new HashMap<>();
    private final Map<String, Ancestry> ancestries = new HashMap<>();
    private final Map<String, List<Indirection>> indirections = new HashMap<>();
    private final BoundedMap<CodeRoots, Supplier<Coverage>> walks = new BoundedMap<>(WALKS_REMEMBERED);

    /** Whether it digests code alone, and so does not refuse what reaches servers, programs or files. */
    final boolean codeOnly;

    TaskCode(ClassPathFiles files, boolean codeOnly) {
        this.files = files;
        this.codeOnly = codeOnly;
    }

    /** Throws {@link Uncacheable} if the code can reach something that no digest could stand for. */
    Coverage coverageOf(CodeRoots roots) {
        Supplier<Coverage> known = walks.get(roots);
        if (known == null) {
            try {
                Coverage coverage = new Reachability(this, files, roots).walk();
                known = () -> coverage;
            } catch (Uncacheable refusal) {
                known = () -> {
                    throw refusal;
                };
            }
            walks.put(roots, known);
        }
        return known.get();
    }

    /** Returns null for a class that is missing, or is not followed. */
    @Nullable
    ClassCode find(String type) {
        return classes.computeIfAbsent(type, this::read).orElse(null);
    }

    private Optional<ClassCode> read(String type) {
        if (Indirection.isPlatform(type) || Indirection.knownLibraryOf(type).isPresent()) {
            return Optional.empty();
        }
        String file = type + ".class";
        return files.having(file).findFirst().map(entry -> new ClassCode(type, entry, files.read(entry, file)));
    }

    Ancestry ancestryOf(String type) {
        return ancestries.computeIfAbsent(type, _ -> {
            Ancestry ancestry = new Ancestry(new LinkedHashSet<>(), new LinkedHashSet<>());
            for (List<String> todo = new ArrayList<>(List.of(type)); !todo.isEmpty(); ) {
                String next = todo.removeLast();
                ClassCode found = find(next);
                if (found == null) {
                    ancestry.outside.add(next);
                } else if (ancestry.classes.add(found)) {
                    todo.addAll(found.parents);
                }
            }
            return ancestry;
        });
    }

    /** Returns the name of a static field that is not final, after the class that declares it; or no text for any other field. */
    String nameOf(MethodCode.Access access) {
        return ancestryOf(access.owner()).classes.stream()
                .filter(level -> level.hasStaticVariable(access.field()))
                .map(level -> level.name + "." + access.field())
                .findFirst()
                .orElse("");
    }

    /** Returns the methods that a call names, nearest first, or none if it leads to code that is not followed. */
    List<MethodModel> declarationsOf(MethodCode.Call call) {
        return ancestryOf(call.owner()).classes.stream()
                .flatMap(level -> Stream.ofNullable(level.methods.get(call.name() + call.descriptor())))
                .toList();
    }

    /** A method of the JDK may be called by the name of a subclass, as those of a class loader are. */
    List<Indirection> indirectionsOf(MethodCode.Call call) {
        return indirections.computeIfAbsent(call.owner() + "." + call.name(), _ -> {
            Stream<String> owners = call.name().equals("<init>")
                    ? Stream.of(call.owner()).filter(owner -> find(owner) == null)
                    : ancestryOf(call.owner()).outside.stream();
            return owners.flatMap(owner -> Indirection.of(owner, call.name()).stream())
                    .toList();
        });
    }
}
