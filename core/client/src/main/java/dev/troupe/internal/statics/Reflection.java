package dev.troupe.internal.statics;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.statics.Routine.Call;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.classfile.Instruction;
import java.lang.classfile.Opcode;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.TypeCheckInstruction;
import java.lang.reflect.AccessFlag;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Adds to a {@link Reach} what its reflection could lead to: the providers of its services, the classes that its code names,
 * and those that fit the types to which it casts.
 */
final class Reflection {
    private static final Pattern REFLECTING = Pattern.compile(
            "java/util/ServiceLoader\\.load.*|java/lang/(Class\\.(forName|newInstance|get(Declared)?(Method|Field)s?)"
                    + "|reflect/(Constructor\\.newInstance|Method\\.invoke)|invoke/MethodHandles\\$Lookup\\.find.*)");

    private static final Pattern LOADS = Pattern.compile("(forName|loadClass)\\(.*\\)Ljava/lang/Class;");

    private static final String TOO_WIDE = "java/lang/(Object|String|Class|Enum|Record)";

    private static final Pattern CLASS_NAME = Pattern.compile("[\\p{L}_][\\w.$]*");

    /** A helper such as {@code <T> T create(String name)} leaves the cast to its callers. */
    private static final int CALLERS_HEARD = 2;

    private final OwnCode code;
    private final Reach reach;

    Reflection(OwnCode code, Reach reach) {
        this.code = code;
        this.reach = reach;
    }

    static boolean isIn(Call call) {
        return call.owner().startsWith("java/")
                && REFLECTING.matcher(nameOf(call)).matches();
    }

    /** Returns whether a method loads a class by a name that is not written at the call. */
    static boolean loadsByData(Routine routine) {
        if (routine.uses().calls().stream()
                .noneMatch(call -> LOADS.matcher(call.signature()).matches())) {
            return false;
        }
        List<Instruction> steps = routine.instructions();
        return IntStream.range(1, steps.size())
                .anyMatch(i -> steps.get(i) instanceof InvokeInstruction call
                        && LOADS.matcher(call.name().stringValue() + call.type())
                                .matches()
                        && !(steps.get(i - 1) instanceof ConstantInstruction.LoadConstantInstruction));
    }

    private static String nameOf(Call call) {
        return call.owner() + "."
                + call.signature().substring(0, call.signature().indexOf('('));
    }

    void follow(Routine routine) {
        List<String> calls = routine.uses().calls().stream()
                .filter(Reflection::isIn)
                .map(Reflection::nameOf)
                .toList();
        Set<String> types = new HashSet<>();
        Set<String> texts = new HashSet<>();
        for (Routine near : withCallers(routine)) {
            types.addAll(near.uses().casts());
            types.addAll(near.uses().literals());
            texts.addAll(near.uses().texts());
        }
        if (calls.stream().anyMatch(call -> call.contains("ServiceLoader"))) {
            types.forEach(service -> providersOf(routine.owner, service).forEach(this::construct));
        }
        if (calls.stream().allMatch(call -> call.contains("ServiceLoader"))) {
            return;
        }
        Set<Class<?>> named = namedClasses();
        named.forEach(reach::initialize);
        if (calls.stream().anyMatch(call -> call.endsWith("newInstance") || call.endsWith("findConstructor"))) {
            named.forEach(this::construct);
            List<Class<?>> fitting = types.stream()
                    .filter(type -> !type.matches(TOO_WIDE))
                    .flatMap(type -> code.subtypesOf(type).stream())
                    .toList();
            fitting.forEach(this::construct);
            reach.hasNoClue |= fitting.isEmpty() && !castsAllItMakes(routine);
        }
        boolean ofFields = calls.stream().anyMatch(call -> call.matches(".*(Fields?|Getter|VarHandle)"));
        boolean ofMethods = calls.stream().anyMatch(call -> call.matches(".*(Methods?|invoke|findStatic|findVirtual)"));
        Set<Class<?>> owners = ofFields || ofMethods ? ownersOf(texts, named) : Set.of();
        boolean anyMember = (ofFields || ofMethods) && owners.isEmpty() && !namesAllItFinds(routine);
        reach.hasNoClue |= anyMember;
        reach.readsByName |= ofFields && anyMember;
        // With no member's name in sight, any may be meant.
        Predicate<String> isNamed =
                owners.isEmpty() ? name -> !name.matches("main|<.*|.*[lL]ambda\\$.*") : texts::contains;
        for (Class<?> type : owners.isEmpty() ? named : owners) {
            if (ofMethods) {
                useMethods(type, isNamed);
            }
            if (ofFields) {
                useFields(type, isNamed);
            }
        }
    }

    /** If so, a class of the program that does not fit the cast is not meant. */
    private static boolean castsAllItMakes(Routine routine) {
        List<Instruction> steps = routine.instructions();
        return allCalls(
                steps,
                "newInstance|findConstructor",
                i -> steps.get(i + 1) instanceof TypeCheckInstruction cast
                        && cast.opcode() == Opcode.CHECKCAST
                        && !cast.type().asInternalName().matches(TOO_WIDE));
    }

    /** If so, a class of the program that has no member of such a name is not meant. */
    private static boolean namesAllItFinds(Routine routine) {
        List<Instruction> steps = routine.instructions();
        return allCalls(steps, "get(Declared)?(Method|Field)s?|find(Static|Virtual|.*Getter|.*VarHandle)", i -> {
            int name = i - 1;
            while (name > 0 && listsTypes(steps.get(name))) {
                name--;
            }
            return name > 0 && isText(steps.get(name));
        });
    }

    private static boolean isText(Instruction step) {
        return step instanceof ConstantInstruction constant && constant.constantValue() instanceof String;
    }

    private static boolean listsTypes(Instruction step) {
        return switch (step.opcode().kind()) {
            case STACK, NEW_REF_ARRAY, ARRAY_STORE -> true;
            case CONSTANT -> !isText(step);
            default -> step instanceof FieldInstruction access && access.name().equalsString("TYPE");
        };
    }

    /** Returns whether there are calls with such a name, and the index of each passes a test. */
    private static boolean allCalls(List<Instruction> steps, String name, IntPredicate test) {
        int[] calls = IntStream.range(0, steps.size())
                .filter(i -> steps.get(i) instanceof InvokeInstruction call
                        && call.owner().asInternalName().startsWith("java/lang/")
                        && call.name().stringValue().matches(name))
                .toArray();
        return calls.length > 0 && IntStream.of(calls).allMatch(test);
    }

    /** Returns the classes that have a member with one of the names: those that the work names or has, or else any. */
    private Set<Class<?>> ownersOf(Set<String> texts, Set<Class<?>> named) {
        Set<Class<?>> owners = new LinkedHashSet<>();
        for (String text : texts) {
            List<Class<?>> likely = Stream.concat(named.stream(), reach.made.stream())
                    .filter(type -> hasMember(type, text))
                    .toList();
            owners.addAll(likely);
            if (likely.isEmpty() && text.matches("\\w+")) {
                code.containing(text).stream()
                        .filter(type -> hasMember(type, text))
                        .forEach(owners::add);
            }
        }
        return owners;
    }

    private Set<Routine> withCallers(Routine routine) {
        Set<Routine> near = new HashSet<>(List.of(routine));
        for (int level = 0; level < CALLERS_HEARD; level++) {
            List<String> signatures = near.stream().map(each -> each.signature).toList();
            reach.routines.stream()
                    .filter(each ->
                            each.uses().calls().stream().anyMatch(call -> signatures.contains(call.signature())))
                    .forEach(near::add);
        }
        return near;
    }

    /** A name may be captured, so the whole class of each method counts. */
    private Set<Class<?>> namedClasses() {
        Set<Class<?>> named = new LinkedHashSet<>();
        for (Class<?> owner :
                reach.routines.stream().map(each -> each.owner).distinct().toList()) {
            for (Routine routine : code.routinesOf(owner).values()) {
                Stream.concat(
                                routine.uses().literals().stream(),
                                routine.uses().texts().stream().filter(CLASS_NAME.asMatchPredicate()))
                        .flatMap(name -> Stream.ofNullable(code.find(owner, name)))
                        .forEach(named::add);
            }
        }
        return named;
    }

    /** Adds all that data could name. Beside a {@code main}, what is not public is taken for the driver's helpers. */
    void followAny() {
        for (Class<?> type : code.containing("")) {
            Collection<Routine> routines = code.routinesOf(type).values();
            boolean isMain = routines.stream().anyMatch(each -> each.name.equals("main"));
            routines.stream()
                    .filter(each -> !each.name.equals("main") && !each.is(AccessFlag.SYNTHETIC))
                    .filter(each -> isMain ? each.is(AccessFlag.PUBLIC) : !each.is(AccessFlag.PRIVATE))
                    .forEach(reach::add);
            OwnCode.fieldsOf(type).stream()
                    .filter(each -> reach.readsByName && !each.isSynthetic() && each.trySetAccessible())
                    .forEach(reach::read);
        }
    }

    private void construct(Class<?> type) {
        if (!Modifier.isAbstract(type.getModifiers())) {
            reach.make(type);
            code.routinesOf(type).values().stream()
                    .filter(each -> each.name.equals("<init>"))
                    .forEach(reach::add);
        }
    }

    private boolean hasMember(Class<?> type, String name) {
        return code.routinesOf(type).values().stream().anyMatch(each -> each.name.equals(name))
                || OwnCode.fieldsOf(type).stream()
                        .anyMatch(each -> each.getName().equals(name));
    }

    private void useMethods(Class<?> type, Predicate<String> isNamed) {
        for (Routine routine : code.routinesOf(type).values()) {
            if (isNamed.test(routine.name) && !routine.is(AccessFlag.ABSTRACT)) {
                reach.initialize(type);
                reach.add(routine);
            }
        }
    }

    private void useFields(Class<?> type, Predicate<String> isNamed) {
        for (Field field : OwnCode.fieldsOf(type)) {
            if (isNamed.test(field.getName()) && !field.isSynthetic() && field.trySetAccessible()) {
                reach.read(field);
            }
        }
    }

    private List<Class<?>> providersOf(Class<?> user, String service) {
        List<Class<?>> providers = new ArrayList<>();
        try {
            for (URL file : Collections.list(
                    user.getClassLoader().getResources("META-INF/services/" + service.replace('/', '.')))) {
                try (InputStream in = file.openStream()) {
                    new String(in.readAllBytes(), UTF_8)
                            .lines()
                            .map(line -> line.replaceFirst("#.*", "").strip())
                            .flatMap(name -> Stream.ofNullable(code.find(user, name)))
                            .forEach(providers::add);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read the providers of " + service, e);
        }
        return providers;
    }
}
