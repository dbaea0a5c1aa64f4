package dev.troupe.internal.statics;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.code.ClassFiles;
import dev.troupe.internal.code.WorkerJars;
import java.lang.classfile.ClassFile;
import java.lang.classfile.MethodModel;
import java.lang.reflect.Field;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The program's own classes, as against its libraries, which would take seconds to read: those in folders or in a function's small jar, and those whose
 * package has the root of a function's, such as {@code com.acme}. None is initialized. One thread at a time may use it.
 */
final class OwnCode {
    private static final Set<String> SHARED_ROOTS =
            Set.of("org.apache", "org.eclipse", "io.github", "com.github", "com.google", "dev.troupe");

    /** A larger one is likely to have libraries in it too. */
    private static final long SMALL_JAR_BYTES = 1 << 20;

    private final Set<String> roots = new HashSet<>();
    private final Map<ProtectionDomain, Boolean> ownHomes = new HashMap<>();
    private final Map<Class<?>, Map<String, Routine>> routines = new HashMap<>();

    /** For each jar or folder in which a class has been read, one such class. */
    private final Map<ProtectionDomain, Class<?>> homes = new LinkedHashMap<>();

    /** The files of the program's classes there, by name, with a character for each byte. */
    private final Map<ProtectionDomain, Map<String, String>> texts = new HashMap<>();

    private final Map<String, List<Class<?>>> subtypes = new HashMap<>();

    /** Takes the class of a function, or of the code that submits one, for the program's. */
    void add(Class<?> type) {
        if (!isPlatform(type) && roots.add(rootOf(type.getName()))) {
            texts.clear();
            subtypes.clear();
        }
        if (!isPlatform(type) && !homes.containsKey(type.getProtectionDomain())) {
            Optional<Path> home = ClassFiles.homeOf(type);
            if (home.isPresent() && !type.getName().startsWith("dev.troupe.") && isSmall(home.get())) {
                ownHomes.put(type.getProtectionDomain(), true);
            }
        }
        if (has(type)) {
            homes.putIfAbsent(type.getProtectionDomain(), type);
        }
    }

    /** Returns a number that grows whenever a search of the program could find more. */
    int extent() {
        return roots.size() + homes.size();
    }

    static boolean isSmall(Path home) {
        return home.toFile().length() <= SMALL_JAR_BYTES;
    }

    static String rootOf(String className) {
        List<String> parts = List.of(className.split("\\.", -1));
        int length = Math.min(2, parts.size() - 1);
        String root = String.join(".", parts.subList(0, length));
        return SHARED_ROOTS.contains(root) && parts.size() > 3 ? root + "." + parts.get(2) : root;
    }

    static boolean isPlatform(Class<?> type) {
        ClassLoader loader = type.getClassLoader();
        return loader == null
                || type.isArray()
                || loader.equals(ClassLoader.getPlatformClassLoader())
                || (type.getName().startsWith("dev.troupe.") && WorkerJars.contain(type));
    }

    boolean has(Class<?> type) {
        return !isPlatform(type) && (roots.contains(rootOf(type.getName())) || isInOwnHome(type));
    }

    private boolean isInOwnHome(Class<?> type) {
        Boolean known = ownHomes.get(type.getProtectionDomain());
        if (known == null) {
            Optional<Path> home = ClassFiles.homeOf(type);
            // Troupe's other modules are folders while it is built.
            known = home.isPresent()
                    && Files.isDirectory(home.get())
                    && !type.getName().startsWith("dev.troupe.");
            ownHomes.put(type.getProtectionDomain(), known);
        }
        return known;
    }

    /** Returns null unless it is the program's. */
    @Nullable
    Class<?> find(Class<?> user, String internalName) {
        Class<?> type = load(user, internalName);
        return type != null && has(type) ? type : null;
    }

    /** Returns null for a class that is missing, or is in a {@code java} package. */
    static @Nullable Class<?> load(Class<?> user, String internalName) {
        try {
            return internalName.startsWith("java/")
                    ? null
                    : Class.forName(internalName.replace('/', '.'), false, user.getClassLoader());
        } catch (ClassNotFoundException | LinkageError _) {
            return null; // Nor could it be used.
        }
    }

    /** Returns the program's classes whose files have a text in them. */
    Set<Class<?>> containing(String text) {
        Set<Class<?>> found = new LinkedHashSet<>();
        String wanted = new String(text.getBytes(UTF_8), ISO_8859_1);
        for (Class<?> home : List.copyOf(homes.values())) {
            textsBeside(home).forEach((name, file) -> {
                if (file.contains(wanted)) {
                    Stream.ofNullable(find(home, name)).forEach(found::add);
                }
            });
        }
        return found;
    }

    /** Returns the program's classes that are of a type. */
    List<Class<?>> subtypesOf(String internalName) {
        return subtypes.computeIfAbsent(internalName, _ -> {
            List<Class<?>> found = new ArrayList<>();
            for (int i = -1; i < found.size(); i++) {
                containing(i < 0 ? internalName : found.get(i).getName().replace('.', '/')).stream()
                        .filter(type -> Reach.isA(type, internalName) && !found.contains(type))
                        .forEach(found::add);
            }
            return found;
        });
    }

    /** Returns a class and its supertypes, as far as they are the program's, with the classes first. */
    List<Class<?>> lineage(@Nullable Class<?> type) {
        List<Class<?>> all = new ArrayList<>();
        for (Class<?> level = type; level != null && has(level); level = level.getSuperclass()) {
            all.add(level);
        }
        for (int i = 0; i < all.size(); i++) {
            for (Class<?> above : all.get(i).getInterfaces()) {
                if (has(above) && !all.contains(above)) {
                    all.add(above);
                }
            }
        }
        return all;
    }

    @Nullable
    Field field(Class<?> user, String owner, String name) {
        for (Class<?> level : lineage(find(user, owner))) {
            for (Field field : fieldsOf(level)) {
                if (field.getName().equals(name)) {
                    return field.isSynthetic() || !field.trySetAccessible() ? null : field;
                }
            }
        }
        return null;
    }

    static List<Field> fieldsOf(Class<?> type) {
        try {
            return List.of(type.getDeclaredFields());
        } catch (LinkageError _) {
            return List.of(); // One has a class that is missing here.
        }
    }

    /** Returns the method that a call names, or null unless it is the program's. */
    @Nullable
    Routine routine(Class<?> user, String owner, String signature) {
        for (Class<?> level : lineage(find(user, owner))) {
            Routine declared = routinesOf(level).get(signature);
            if (declared != null) {
                return declared;
            }
        }
        return null;
    }

    /** Returns the methods that a class declares, by signature. */
    Map<String, Routine> routinesOf(Class<?> type) {
        Map<String, Routine> declared = routines.get(type);
        if (declared == null) {
            declared = new LinkedHashMap<>();
            routines.put(type, declared);
            homes.putIfAbsent(type.getProtectionDomain(), type);
            Optional<byte[]> file = ClassFiles.bytesOf(type);
            for (MethodModel method : file.isEmpty()
                    ? List.<MethodModel>of()
                    : ClassFile.of().parse(file.get()).methods()) {
                Routine routine = new Routine(this, type, method);
                declared.put(routine.signature, routine);
            }
        }
        return declared;
    }

    /** Returns all the methods that could name a member of a class. */
    List<Routine> mentioning(Class<?> owner, String member, boolean isPrivate) {
        Set<Class<?>> found = new HashSet<>(List.of(owner.getNestHost().getNestMembers()));
        if (!isPrivate) {
            found.addAll(routines.keySet());
            String wanted = new String(member.getBytes(UTF_8), ISO_8859_1);
            String ownerName = new String(owner.getName().replace('.', '/').getBytes(UTF_8), ISO_8859_1);
            for (Class<?> home : List.copyOf(homes.values())) {
                textsBeside(home).forEach((name, text) -> {
                    if (text.contains(wanted) && (!member.startsWith("<") || text.contains(ownerName))) {
                        Stream.ofNullable(find(home, name)).forEach(found::add);
                    }
                });
            }
        }
        return found.stream()
                .flatMap(type -> routinesOf(type).values().stream())
                .toList();
    }

    private Map<String, String> textsBeside(Class<?> type) {
        return texts.computeIfAbsent(type.getProtectionDomain(), _ -> {
            Map<String, String> all = new HashMap<>();
            ClassFiles.forEachBeside(
                    type,
                    name -> isInOwnHome(type) || roots.contains(rootOf(name.replace('/', '.'))),
                    (name, bytes) -> all.put(name, new String(bytes, ISO_8859_1)));
            return all;
        });
    }
}
