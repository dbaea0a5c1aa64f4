package dev.troupe.internal.cache;

import static dev.troupe.internal.cache.NameSource.Origin.COMPUTED;
import static dev.troupe.internal.cache.NameSource.Origin.GIVEN;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.cache.MethodCode.Access;
import dev.troupe.internal.cache.MethodCode.Call;
import dev.troupe.internal.cache.MethodCode.Creation;
import dev.troupe.internal.cache.MethodCode.Literal;
import dev.troupe.internal.cache.MethodCode.Use;
import java.lang.classfile.MethodModel;
import java.lang.constant.ClassDesc;
import java.lang.reflect.AccessFlag;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One walk from a task's roots to all that it could run, by rapid type analysis: a virtual call reaches its method in
 * each class of which an instance exists. Every rule errs towards covering more.
 */
final class Reachability {
    /** Parents that call none of a subclass's methods but those below. */
    private static final Set<String> PASSIVE =
            Set.of("java/lang/Object", "java/lang/Record", "java/lang/Enum", "java/io/Serializable");

    /** What the JDK or the codec may call on any object. */
    private static final Set<String> CALLBACKS = Set.of(
            "toString",
            "equals",
            "hashCode",
            "clone",
            "finalize",
            "writeObject",
            "readObject",
            "readObjectNoData",
            "writeReplace",
            "readResolve");

    /** The JDK loads their providers in the course of ordinary calls. */
    private static final List<String> IMPLICIT_SERVICES = List.of(
            "java.nio.charset.spi.CharsetProvider",
            "java.nio.file.spi.FileSystemProvider",
            "java.nio.file.spi.FileTypeDetector",
            "java.net.spi.URLStreamHandlerProvider",
            "java.security.Provider",
            "java.time.chrono.Chronology",
            "java.time.zone.ZoneRulesProvider");

    private final TaskCode code;
    private final ClassPathFiles files;

    /** Where the task's function is. Any other jar is a library, and counts whole. */
    private final ClassPathFiles.@Nullable Entry home;

    private final Deque<Runnable> todo = new ArrayDeque<>();
    private final Set<Use> seen = new HashSet<>();
    private final Map<ClassCode, NavigableSet<String>> covered = new LinkedHashMap<>();
    private final Set<MethodCode> reached = new HashSet<>();
    private final Map<String, Set<String>> virtualCalls = new HashMap<>();
    private final Map<String, Set<String>> instancesOf = new HashMap<>();

    /** The classes that reflection could start from. */
    private final Set<String> exposed = new LinkedHashSet<>();

    private final Set<ClassPathFiles.Entry> librariesAdded = new HashSet<>();
    private final Set<String> opened = new HashSet<>();
    private final Set<String> staticsUsed = new HashSet<>();
    private final Set<String> staticsSet = new HashSet<>(Set.of(""));
    private final NavigableMap<String, String> parts = new TreeMap<>();
    private final NavigableSet<String> variables = new TreeSet<>();
    private final Set<String> properties = new HashSet<>();
    private final ExternalAccess externalAccess;
    private final String function;
    private boolean anyClass;
    private boolean anyVariable;
    private boolean anyProperty;
    private boolean reflects;
    private boolean loadsBundles;
    private @Nullable String whyEverything;

    Reachability(TaskCode code, ClassPathFiles files, CodeRoots roots) {
        this.code = code;
        this.files = files;
        ClassCode first = code.find(roots.home());
        home = first == null ? null : first.origin;
        externalAccess = new ExternalAccess(code, roots);
        function = roots.body() == null ? roots.home() : "";
        whyEverything = roots.whyUnknown();
        anyClass = whyEverything != null;
        roots.uses().forEach(use -> use(use, roots.home()));
        roots.classes().forEach(this::arrives);
        Call body = roots.body();
        if (body != null && body.name().startsWith("lambda$") && !Indirection.isPlatform(body.owner())) {
            startIn(body);
        } else if (body != null) {
            use(body, roots.home());
        }
    }

    TaskCode.Coverage walk() {
        IMPLICIT_SERVICES.forEach(this::coverImplicitProviders);
        while (!todo.isEmpty()) {
            todo.remove().run();
        }
        FileNameTracer opens =
                code.codeOnly ? null : externalAccess.files(type -> whyEverything != null || opened.contains(type));
        if (anyClass && !code.codeOnly) {
            ExternalAccess.refuseIfAnyClassHasIt(code, ownClasses(), reached, "" + whyEverything);
        }
        staticsUsed.removeAll(staticsSet);
        if (!staticsUsed.isEmpty() && !code.codeOnly) {
            ExternalAccess.refuseIfSetElsewhere(code, ownClasses(), staticsUsed);
        }
        if (whyEverything != null) {
            parts.clear();
            parts.put("the class path, all of which counts since " + whyEverything, files.digestOf("", _ -> true));
        } else {
            covered.forEach(this::addPart);
            if (reflects || loadsBundles) {
                files.entries().stream().filter(this::isLibrary).forEach(this::addLibrary);
            }
        }
        return new TaskCode.Coverage(
                parts,
                variables,
                anyVariable,
                opens,
                (anyClass || anyProperty) ? _ -> true : Set.copyOf(properties)::contains,
                anyClass || properties.contains("user.dir") || externalAccess.usesFolder());
    }

    private void addPart(ClassCode type, NavigableSet<String> members) {
        if (isLibrary(type.origin)) {
            addLibrary(type.origin);
        } else {
            parts.put("class " + type.name.replace('/', '.'), CacheKeys.of(members));
        }
    }

    /** Its place among those that have a class matters too, so the names of the classes that it supplies go in. */
    private void addLibrary(ClassPathFiles.Entry jar) {
        String name = "the jar " + jar.path().getFileName();
        if (librariesAdded.add(jar)) {
            Stream<String> supplied = covered.keySet().stream()
                    .filter(type -> type.origin.equals(jar))
                    .map(type -> type.name)
                    .sorted();
            parts.merge(
                    name,
                    CacheKeys.of(Stream.concat(Stream.of(files.digestOf(jar)), supplied)
                            .toList()),
                    (one, other) -> CacheKeys.of(List.of(one, other)));
        }
    }

    private Stream<String> ownClasses() {
        return files.entries().stream().filter(entry -> !isLibrary(entry)).flatMap(files::classesIn);
    }

    private boolean isLibrary(ClassPathFiles.Entry entry) {
        return entry.jar() != null && !entry.equals(home);
    }

    /** The function's own lambda goes by its body alone, as an edit to the method around it may rename it. */
    private void startIn(Call body) {
        initialize(body.owner());
        ClassCode owner = code.find(body.owner());
        String signature = body.name() + body.descriptor();
        if (owner == null || !owner.methods.containsKey(signature)) {
            throw new Uncacheable("its code in " + body.owner().replace('/', '.') + " is not on the job's class path");
        }
        externalAccess.reached(owner, signature);
        cover(owner, "function " + owner.method(signature).digest);
        follow(owner, signature);
    }

    private void follow(ClassCode type, String signature) {
        for (Use use : type.method(signature).uses) {
            use(use, type.name);
            if (use instanceof Access access && !signature.startsWith("<clinit>") && !isLibrary(type.origin)) {
                (access.sets() ? staticsSet : staticsUsed).add(code.nameOf(access));
            }
        }
    }

    /** An object is decoded, or a class is passed. */
    private void arrives(String type) {
        create(type);
        expose(type);
        for (ClassCode level : code.ancestryOf(type).classes()) {
            level.methods.keySet().stream()
                    .filter(signature -> signature.startsWith("<init>"))
                    .forEach(signature -> reach(level, signature));
        }
    }

    private void use(Use use, String user) {
        todo.add(() -> {
            switch (use) {
                case Call call -> call(call, user);
                case Access access -> access(access);
                case Creation creation -> create(creation.type());
                case Literal literal -> {
                    initialize(literal.type());
                    exposeTo(user, literal.type());
                }
            }
            if (use instanceof Creation creation) {
                exposeTo(user, creation.type());
            }
        });
    }

    /** Covers a class's place in the hierarchy, and the static initializers that its first use runs. */
    private void initialize(String type) {
        if (!seen.add(new Literal(type))) {
            return;
        }
        TaskCode.Ancestry ancestry = code.ancestryOf(type);
        for (ClassCode level : ancestry.classes()) {
            cover(level, level.header());
            reach(level, "<clinit>()V");
        }
        for (String outside : ancestry.outside()) {
            Indirection.knownLibraryOf(outside)
                    .ifPresent(folders -> parts.computeIfAbsent(
                            "the library " + folders.getFirst().replace('/', '.') + "*",
                            label -> files.digestOf(
                                    label, name -> folders.stream().anyMatch(name::startsWith))));
        }
    }

    private void cover(ClassCode type, String member) {
        covered.computeIfAbsent(type, _ -> new TreeSet<>()).add(member);
    }

    private void reach(ClassCode type, String signature) {
        MethodModel declared = type.methods.get(signature);
        if (declared == null || !reached.add(type.method(signature))) {
            return;
        }
        MethodCode method = type.method(signature);
        cover(type, signature + " " + method.digest);
        follow(type, signature);
        externalAccess.reached(type, signature);
        if (declared.flags().has(AccessFlag.NATIVE)) {
            refuse(type.name.replace('/', '.') + " has a native method, and what that does is not known");
        }
    }

    private void refuse(String why) {
        if (!code.codeOnly) {
            throw new Uncacheable(why);
        }
    }

    private void reachInAncestry(String type, String signature) {
        for (ClassCode level : code.ancestryOf(type).classes()) {
            reach(level, signature);
        }
    }

    private void access(Access access) {
        if (seen.add(access)) {
            initialize(access.owner());
            for (ClassCode level : code.ancestryOf(access.owner()).classes()) {
                level.fieldsNamed(access.field()).forEach(field -> cover(level, field));
            }
        }
    }

    private void call(Call call, String user) {
        String signature = call.name() + call.descriptor();
        if (seen.add(call)) {
            externalAccess.called(call, user);
            initialize(call.owner());
            if (call.name().equals("<init>")) {
                Stream.ofNullable(code.find(call.owner())).forEach(owner -> reach(owner, signature));
            } else {
                reachInAncestry(call.owner(), signature);
            }
            if (call.virtual() && setOf(virtualCalls, call.owner()).add(signature)) {
                setOf(instancesOf, call.owner()).forEach(type -> reachInAncestry(type, signature));
            }
        }
        for (Indirection indirection : code.indirectionsOf(call)) {
            follow(indirection, call, user);
        }
        if (call.owner().equals("java/lang/invoke/MethodHandles") && call.name().equals("lookup")) {
            exposeTo(user, user);
        }
    }

    private static Set<String> setOf(Map<String, Set<String>> sets, String key) {
        return sets.computeIfAbsent(key, _ -> new LinkedHashSet<>());
    }

    private void create(String type) {
        if (!seen.add(new Creation(type))) {
            return;
        }
        initialize(type);
        TaskCode.Ancestry ancestry = code.ancestryOf(type);
        boolean calledFromOutside = !PASSIVE.containsAll(ancestry.outside());
        boolean onlyAsTheFunction = type.equals(function)
                && ancestry.outside().stream()
                        .allMatch(each -> PASSIVE.contains(each) || each.startsWith("dev/troupe/"));
        for (ClassCode level : ancestry.classes()) {
            cover(level, level.layout());
            setOf(instancesOf, level.name).add(type);
            setOf(virtualCalls, level.name).forEach(signature -> reachInAncestry(type, signature));
            level.methods.forEach((signature, method) -> {
                boolean overrides = !method.flags().has(AccessFlag.STATIC)
                        && !method.flags().has(AccessFlag.PRIVATE)
                        && !signature.startsWith("<");
                if ((calledFromOutside && overrides)
                        || CALLBACKS.contains(method.methodName().stringValue())) {
                    reach(level, signature);
                    externalAccess.exposed(level, signature, onlyAsTheFunction ? GIVEN : COMPUTED);
                }
            });
            level.fieldsNamed("serialVersionUID").forEach(field -> cover(level, field));
        }
    }

    /** What a library does by reflection among its own classes is covered by the jars, all of which then count. */
    private void exposeTo(String user, String type) {
        ClassCode from = code.find(user);
        if (from == null || !isLibrary(from.origin)) {
            expose(type);
        }
    }

    private void expose(String type) {
        if (exposed.add(type) && reflects) {
            todo.add(() -> open(type));
        }
    }

    /** Covers all of a class. */
    private void open(String type) {
        create(type);
        for (ClassCode level : code.ancestryOf(type).classes()) {
            if (opened.add(level.name)) {
                ClassCode.Reflected whole = level.reflected();
                cover(level, "all " + whole.digest());
                level.methods.keySet().stream()
                        .filter(signature -> !signature.contains("lambda$") && !signature.contains("Lambda$("))
                        .forEach(signature -> {
                            reach(level, signature);
                            externalAccess.exposed(level, signature, COMPUTED);
                        });
                whole.types().forEach(mentioned -> exposeTo(level.name, mentioned));
                if (Indirection.asksForClassesByName(whole.texts())) {
                    coverEverything(level.name, "has JSON name its classes");
                }
            }
        }
    }

    private void follow(Indirection indirection, Call call, String user) {
        String calls = call.describe();
        String who = call.madeBy(user);
        String text = call.constant() instanceof String constant
                        && !call.descriptor().startsWith("(Ljava/lang/String;Ljava/lang/String;")
                ? constant
                : null;
        switch (indirection) {
            case ACTOR -> refuse(who + ", and an actor's state and code are not known");
            case PROGRAM -> refuse(who + ", and what that runs is not known; cache the command itself instead");
            case SERVER -> refuse(who + ", and a server's answer is not known");
            case NATIVE -> refuse(who + ", and what native code does is not known");
            case OTHER_CLASS_PATH -> refuse(who + ", and so may run code from outside the class path");
            case CLASS_BY_NAME -> {
                if (text == null || text.startsWith("[")) {
                    anyClass = true;
                    coverEverything(user, calls);
                } else {
                    arrives(text.replace('.', '/'));
                }
            }
            case SERVICE -> {
                if (call.constant() instanceof ClassDesc service) {
                    providersOf(MethodCode.nameOf(service).replace('/', '.')).forEach(this::open);
                } else {
                    anyClass = true;
                    coverEverything(user, calls);
                }
            }
            case RESOURCE -> coverResources(text);
            case BUNDLE -> coverBundles();
            case VARIABLE -> {
                if (text == null) {
                    anyVariable = true;
                } else {
                    variables.add(text);
                }
            }
            case PROPERTY -> {
                variables.addAll(EnvironmentKey.JVM_OPTIONS);
                if (call.constant() instanceof String name) {
                    properties.add(name);
                } else {
                    anyProperty = true;
                }
            }
            case ANYTHING -> coverEverything(user, calls);
            case REFLECTION -> {
                if (!reflects) {
                    reflects = true;
                    exposed.forEach(type -> todo.add(() -> open(type)));
                }
            }
        }
    }

    /** A name may be relative to any class's package, so all files that end in its last part count. */
    private void coverResources(@Nullable String name) {
        if (name == null || !name.matches(".*\\w\\.\\w+")) {
            parts.computeIfAbsent(
                    "a resource on the class path", label -> files.digestOf(label, file -> !file.endsWith(".class")));
        }
        if (name != null) {
            String end = "/" + name.substring(name.lastIndexOf('/') + 1);
            parts.computeIfAbsent(
                    "the resource " + name, label -> files.digestOf(label, file -> ("/" + file).endsWith(end)));
        }
    }

    /** A bundle is a resource or a class, of the application or of any library. */
    private void coverBundles() {
        if (!loadsBundles) {
            loadsBundles = true;
            coverResources(null);
            ownClasses()
                    .filter(type -> code.ancestryOf(type).outside().stream()
                            .anyMatch(parent -> parent.endsWith("ResourceBundle")))
                    .forEach(this::arrives);
        }
    }

    private List<String> providersOf(String service) {
        String file = "META-INF/services/" + service;
        List<String> providers = files.having(file)
                .flatMap(entry -> new String(files.read(entry, file), UTF_8).lines())
                .map(line -> line.replaceFirst("#.*", "").strip().replace('.', '/'))
                .filter(line -> !line.isEmpty())
                .toList();
        if (!providers.isEmpty()) {
            parts.put("the providers of " + service, CacheKeys.of(providers));
        }
        return providers;
    }

    /** A library's are not followed, or one such jar on the class path would have every task depend on all of it. */
    private void coverImplicitProviders(String service) {
        for (String provider : providersOf(service)) {
            ClassCode type = code.find(provider);
            if (type != null && isLibrary(type.origin)) {
                cover(type, type.header());
            } else {
                open(provider);
            }
        }
    }

    private void coverEverything(String type, String does) {
        if (whyEverything == null) {
            whyEverything = type.replace('/', '.') + " " + does;
        }
    }
}
