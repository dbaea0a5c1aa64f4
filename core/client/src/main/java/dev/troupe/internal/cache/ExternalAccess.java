package dev.troupe.internal.cache;

import static dev.troupe.internal.cache.NameSource.Origin.COMPUTED;
import static dev.troupe.internal.cache.NameSource.Origin.GIVEN;

import dev.troupe.internal.cache.MethodCode.Access;
import dev.troupe.internal.cache.MethodCode.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows a {@link Reachability} walk, and finds the files and URLs that the code opens. */
final class ExternalAccess {
    private static final Pattern MAKES_URL = Pattern.compile("java/net/URL\\.(<init>|of)|java/.*\\.toURL");
    private static final Pattern OPENS_URL = Pattern.compile("java/net/URL\\.(open.*|getContent)");
    private static final Pattern SUBMITS =
            Pattern.compile("dev/troupe/\\w+\\.(submit.*|run|map|spawn.*|pool|findOrSpawn.*)");

    private static final Pattern RESOLVES = Pattern.compile("java/(io/File|nio/file/Path)\\.(.*Absolute.+|toUri|toURI)"
            + "|java/lang/(ProcessBuilder\\.start.*|Runtime\\.exec)|java/sql/DriverManager\\.getConnection");

    private final TaskCode code;

    /** Few functions open files, so these are put off. */
    private final List<Consumer<NameFlow>> steps = new ArrayList<>();

    private @Nullable String opensFile;
    private @Nullable String opensUrl;
    private boolean submits;
    private boolean resolves;
    private boolean usesWarmState;

    /** Any other URL is a resource's. */
    private boolean hasUrl;

    ExternalAccess(TaskCode code, CodeRoots roots) {
        this.code = code;
        hasUrl = roots.classes().contains(CodeRoots.URL);
        Call body = roots.body();
        if (body != null) {
            steps.add(flow -> flow.enter(body, GIVEN));
        }
        roots.uses().stream()
                .filter(use -> use instanceof Call)
                .forEach(use -> steps.add(flow -> flow.enter((Call) use, COMPUTED)));
    }

    void reached(ClassCode type, String signature) {
        steps.add(flow -> flow.read(type, signature));
    }

    /** Notes a method that code which is not followed may call. */
    void exposed(ClassCode type, String signature, NameSource arguments) {
        int split = signature.indexOf('(');
        Call call = new Call(type.name, signature.substring(0, split), signature.substring(split), false, null);
        steps.add(flow -> flow.enter(call, arguments));
    }

    void called(Call call, String user) {
        if (!code.declarationsOf(call).isEmpty()) {
            return;
        }
        String method = call.owner() + "." + call.name();
        hasUrl |= MAKES_URL.matcher(method).matches();
        resolves |= RESOLVES.matcher(method).matches();
        submits |= SUBMITS.matcher(method).matches();
        usesWarmState |= method.equals("dev/troupe/WorkerLocal.get");
        if (OPENS_URL.matcher(method).matches()
                || (call.descriptor().contains("(Ljava/net/URL;")
                        && !call.owner().startsWith("java/net/"))) {
            opensUrl = call.madeBy(user);
        }
        if (!FileCalls.namesIn(call, call.virtual()).isEmpty()) {
            opensFile = call.madeBy(user);
        }
    }

    /** Where a class is chosen as the task runs, it may be any of these, and nothing is known of its arguments. */
    static void refuseIfAnyClassHasIt(TaskCode code, Stream<String> classes, Set<MethodCode> reached, String why) {
        ExternalAccess any = new ExternalAccess(code, CodeRoots.NONE);
        classes.flatMap(name -> Stream.ofNullable(code.find(name)))
                .forEach(type -> type.methods.keySet().stream()
                        .filter(signature -> !signature.matches("main\\(.*|.*[lL]ambda\\$.*"))
                        .map(type::method)
                        .filter(method -> !reached.contains(method))
                        .flatMap(method -> method.uses.stream())
                        .forEach(use -> {
                            if (use instanceof Call call) {
                                any.called(call, type.name);
                                if (any.opensFile != null
                                        || (any.hasUrl && any.opensUrl != null)
                                        || code.indirectionsOf(call).stream().anyMatch(Indirection::leavesTheJvm)) {
                                    throw new Uncacheable(
                                            why + ", so any class may run, and " + call.madeBy(type.name));
                                }
                            }
                        }));
    }

    /** Takes static fields that a task reads and never sets. Whatever else sets one gives the task an input that no key has. */
    static void refuseIfSetElsewhere(TaskCode code, Stream<String> classes, Set<String> fields) {
        classes.flatMap(name -> Stream.ofNullable(code.find(name)))
                .filter(type -> type.refersToAny(fields))
                .forEach(type -> type.methods.keySet().stream()
                        .filter(signature -> !signature.startsWith("<clinit>"))
                        .flatMap(signature -> type.method(signature).uses.stream())
                        .forEach(use -> {
                            if (use instanceof Access access && access.sets() && fields.contains(code.nameOf(access))) {
                                throw new Uncacheable("it reads the static field "
                                        + code.nameOf(access).replace('/', '.') + ", which other code in "
                                        + type.name.replace('/', '.') + " sets; pass it the value instead");
                            }
                        }));
    }

    /** Returns whether the working folder could matter to the code. */
    boolean usesFolder() {
        return opensFile != null || resolves;
    }

    /** Returns null if the code opens no file. */
    @Nullable
    FileNameTracer files(Predicate<String> isOpen) {
        if (hasUrl && opensUrl != null) {
            throw new Uncacheable(opensUrl + ", and what a URL holds is not known");
        }
        if (opensFile == null) {
            return null;
        }
        if (submits) {
            throw new Uncacheable(opensFile + ", perhaps in a task or an actor of its own at another node");
        }
        FileNameTracer names = new FileNameTracer();
        NameFlow flow = new NameFlow(code, names, isOpen);
        steps.forEach(step -> step.accept(flow));
        if (usesWarmState) {
            names.remembered(COMPUTED);
        }
        return names;
    }
}
