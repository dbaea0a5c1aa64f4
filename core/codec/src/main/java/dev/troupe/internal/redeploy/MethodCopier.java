package dev.troupe.internal.redeploy;

import static java.lang.constant.ConstantDescs.CD_CallSite;

import dev.troupe.internal.codec.CallerVersion;
import dev.troupe.internal.codec.CopiedLambdas;
import dev.troupe.internal.codec.Relinker;
import dev.troupe.internal.spi.LateLink;
import java.lang.classfile.ClassBuilder;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassHierarchyResolver;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.CodeElement;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.constant.ClassDesc;
import java.lang.constant.ConstantDesc;
import java.lang.constant.ConstantDescs;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.DynamicCallSiteDesc;
import java.lang.constant.MethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.AccessFlag;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Copies a caller's stale methods into this JVM. Each becomes a static method of a hidden class in the nest of the class
 * that it is from, so it has the same access. Its calls of other stale methods go to their copies, which are made when
 * they are first called.
 */
final class MethodCopier {
    private static final String METHOD = "call";
    private static final DirectMethodHandleDesc LINK =
            ConstantDescs.ofCallsiteBootstrap(ClassDesc.of(LateLink.class.getName()), "link", CD_CallSite);
    private static final ClassDesc METAFACTORY = ClassDesc.of(LambdaMetafactory.class.getName());

    private final Object lock;
    private final CodeVersion theirs;
    private final LinkCheck linkCheck;
    private final Function<String, Class<?>> loaded;
    private final UnaryOperator<Class<?>> standIns;
    private final CopiedLambdas lambdas;
    private final Map<MemberRef, MethodHandle> made = new HashMap<>();

    /** The lock guards the other arguments, and is held by whoever calls a method of this class. */
    MethodCopier(
            Object lock,
            CodeVersion theirs,
            LinkCheck linkCheck,
            Function<String, Class<?>> loaded,
            UnaryOperator<Class<?>> standIns,
            CopiedLambdas lambdas) {
        this.lambdas = lambdas;
        this.lock = lock;
        this.theirs = theirs;
        this.linkCheck = linkCheck;
        this.loaded = loaded;
        this.standIns = standIns;
    }

    /** Returns the body for a lambda of the host that calls a stale method. */
    CallerVersion.Body bodyOf(Class<?> host, MemberRef reference, DirectMethodHandleDesc.Kind kind) {
        Call call = new Call(reference, kind);
        Draft draft = new Draft(host);
        return draft.define(call.type(), code -> draft.forward(code, call.type(), () -> draft.targetOf(call)));
    }

    /** Returns a subclass in which the given methods are the caller's. It has no constructor of its own. */
    Class<?> subclass(Class<?> type, List<MemberRef> methods) {
        List<MethodHandle> copies = methods.stream().map(this::copyOf).toList();
        return SubclassMaker.define(type, methods, copies);
    }

    private MethodHandle copyOf(MemberRef method) {
        MethodHandle copy = made.get(method);
        if (copy == null) {
            Draft draft = new Draft(loaded.apply(method.owner()));
            Call call = new Call(
                    method,
                    theirs.is(AccessFlag.STATIC, method)
                            ? DirectMethodHandleDesc.Kind.STATIC
                            : DirectMethodHandleDesc.Kind.VIRTUAL);
            copy = draft.define(call.type(), code -> theirs.code(method).forEach(each -> draft.copy(code, each)))
                    .method();
            made.put(method, copy);
        }
        return copy;
    }

    private record Call(MemberRef reference, DirectMethodHandleDesc.Kind kind) {
        boolean isStatic() {
            return kind.refKind == DirectMethodHandleDesc.Kind.STATIC.refKind;
        }

        boolean isSpecial() {
            return kind.refKind == DirectMethodHandleDesc.Kind.SPECIAL.refKind;
        }

        /** The receiver, if there is one, comes first. */
        MethodTypeDesc type() {
            MethodTypeDesc type = MethodTypeDesc.ofDescriptor(reference.descriptor());
            if (reference.isConstructor()) {
                return type.changeReturnType(ClassDesc.of(reference.owner()));
            }
            return isStatic() ? type : type.insertParameterTypes(0, ClassDesc.of(reference.owner()));
        }
    }

    private final class Draft {
        private final Class<?> host;
        private final ClassDesc name;
        private final List<Supplier<MethodHandle>> links = new ArrayList<>();
        private final List<Consumer<ClassBuilder>> forwarders = new ArrayList<>();

        Draft(Class<?> host) {
            this.host = host;
            name = ClassDesc.of(host.getName() + CallerVersion.COPY);
        }

        CallerVersion.Body define(MethodTypeDesc type, Consumer<CodeBuilder> body) {
            ClassFile writer = ClassFile.of(ClassFile.ClassHierarchyResolverOption.of(
                    ClassHierarchyResolver.ofClassLoading(host.getClassLoader())));
            byte[] bytes = writer.build(name, builder -> {
                builder.withMethodBody(METHOD, type, ClassFile.ACC_STATIC, body);
                forwarders.forEach(forwarder -> forwarder.accept(builder));
            });
            try {
                Lookup lookup = Relinker.lookupOf(host)
                        .defineHiddenClassWithClassData(bytes, List.copyOf(links), true, Lookup.ClassOption.NESTMATE);
                return new CallerVersion.Body(
                        lookup, lookup.findStatic(lookup.lookupClass(), METHOD, type.resolveConstantDesc(lookup)));
            } catch (ReflectiveOperationException | LinkageError e) {
                throw LinkCheck.differs(host.getName(), "the caller's code does not link to it: " + e);
            }
        }

        void copy(CodeBuilder code, CodeElement element) {
            if (element instanceof NewObjectInstruction fresh
                    && linkCheck.hasStaleObjects(
                            MemberRef.nameOf(fresh.className().asSymbol()))) {
                code.aconst_null();
            } else if (element instanceof InvokeInstruction invoke && isRedirected(callOf(invoke))) {
                Call call = callOf(invoke);
                link(code, call.type(), () -> targetOf(call));
                if (call.reference.isConstructor()) {
                    // The object takes the place of the two nulls that stood for it.
                    code.dup_x2().pop().pop2();
                }
            } else if (element instanceof InvokeDynamicInstruction site
                    && site.bootstrapMethod().owner().equals(METAFACTORY)
                    && site.bootstrapArgs().get(1) instanceof DirectMethodHandleDesc body) {
                copyLambda(code, site, body);
            } else {
                code.with(element);
            }
        }

        private void copyLambda(CodeBuilder code, InvokeDynamicInstruction site, DirectMethodHandleDesc body) {
            ConstantDesc[] arguments = site.bootstrapArgs().toArray(ConstantDesc[]::new);
            Call call = new Call(MemberRef.of(body), body.kind());
            if (isRedirected(call)) {
                arguments[1] = forwarderTo(call, site.typeSymbol());
            }
            code.invokedynamic(site.invokedynamic().asSymbol().withArgs(arguments));
            if (arguments.length > 3
                    && arguments[3] instanceof Integer flags
                    && (flags & LambdaMetafactory.FLAG_SERIALIZABLE) != 0) {
                ClassDesc functional = site.typeSymbol().returnType();
                SerializedLambda form = new SerializedLambda(
                        host,
                        MemberRef.nameOf(functional).replace('.', '/'),
                        site.name().stringValue(),
                        ((MethodTypeDesc) arguments[0]).descriptorString(),
                        body.refKind(),
                        call.reference.owner().replace('.', '/'),
                        body.methodName(),
                        body.lookupDescriptor(),
                        ((MethodTypeDesc) arguments[2]).descriptorString(),
                        new Object[0]);
                link(code, MethodTypeDesc.of(functional, functional), () -> lambdas.noting(host, form));
            }
        }

        private static Call callOf(InvokeInstruction invoke) {
            Opcode opcode = invoke.opcode();
            DirectMethodHandleDesc.Kind other = opcode == Opcode.INVOKESPECIAL
                    ? DirectMethodHandleDesc.Kind.SPECIAL
                    : DirectMethodHandleDesc.Kind.VIRTUAL;
            return new Call(
                    MemberRef.of(invoke.method()),
                    opcode == Opcode.INVOKESTATIC ? DirectMethodHandleDesc.Kind.STATIC : other);
        }

        /** Only the host itself may make a call such as {@code super.toString()}. */
        private boolean isRedirected(Call call) {
            return call.reference.isConstructor()
                    ? linkCheck.hasStaleObjects(call.reference.owner())
                    : call.isSpecial()
                            || linkCheck.staleTarget(call.reference).findAny().isPresent();
        }

        /** A lambda's body must be a method, whose first parameters have exactly the types of its captures. */
        private DirectMethodHandleDesc forwarderTo(Call call, MethodTypeDesc factory) {
            ClassDesc[] parameters = call.type().parameterArray();
            System.arraycopy(factory.parameterArray(), 0, parameters, 0, factory.parameterCount());
            MethodTypeDesc type = MethodTypeDesc.of(call.type().returnType(), parameters);
            String method = "lambda" + forwarders.size();
            forwarders.add(builder -> builder.withMethodBody(
                    method, type, ClassFile.ACC_STATIC, code -> forward(code, type, () -> targetOf(call))));
            return MethodHandleDesc.ofMethod(DirectMethodHandleDesc.Kind.STATIC, name, method, type);
        }

        void forward(CodeBuilder code, MethodTypeDesc type, Supplier<MethodHandle> target) {
            for (int i = 0; i < type.parameterCount(); i++) {
                code.loadLocal(TypeKind.from(type.parameterType(i)), code.parameterSlot(i));
            }
            link(code, type, target);
            code.return_(TypeKind.from(type.returnType()));
        }

        private void link(CodeBuilder code, MethodTypeDesc type, Supplier<MethodHandle> target) {
            code.invokedynamic(DynamicCallSiteDesc.of(LINK, Integer.toString(links.size()), type));
            links.add(() -> {
                synchronized (lock) {
                    return target.get();
                }
            });
        }

        MethodHandle targetOf(Call call) {
            if (call.reference.isConstructor()) {
                return standInFactory(call);
            }
            MemberRef stale = linkCheck.staleTarget(call.reference).findAny().orElse(null);
            if (stale == null) {
                return original(call);
            }
            MethodHandle copy = copyOf(stale);
            return call.isStatic() || call.isSpecial() || theirs.is(AccessFlag.PRIVATE, stale)
                    ? copy
                    : unlessOverridden(stale, copy, call);
        }

        private MethodHandle standInFactory(Call call) {
            MethodType type =
                    MethodType.fromMethodDescriptorString(call.type().descriptorString(), host.getClassLoader());
            try {
                return SubclassMaker.factory(standIns.apply(type.returnType()), type);
            } catch (ReflectiveOperationException e) {
                throw LinkCheck.differs(call.reference.owner(), call.reference + " cannot be called: " + e);
            }
        }

        private MethodHandle unlessOverridden(MemberRef stale, MethodHandle copy, Call call) {
            ClassValue<Boolean> heirs = new ClassValue<>() {
                @Override
                protected Boolean computeValue(Class<?> type) {
                    synchronized (lock) {
                        return inherits(type, stale);
                    }
                }
            };
            Predicate<Object> test = receiver -> heirs.get(receiver.getClass());
            try {
                MethodHandle guard = MethodHandles.lookup()
                        .findVirtual(Predicate.class, "test", MethodType.methodType(boolean.class, Object.class))
                        .bindTo(test)
                        .asType(MethodType.methodType(boolean.class, copy.type().parameterType(0)));
                return linkCheck.isHere(stale)
                        ? MethodHandles.guardWithTest(
                                guard, copy, original(call).asType(copy.type()))
                        : copy;
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("Predicate has this method", e);
            }
        }

        /** The caller's code has no file for the class of a lambda, a proxy or a stand-in, nor for one that only the actor has. */
        private boolean inherits(Class<?> type, MemberRef method) {
            if (theirs.find(type.getName()).isPresent()) {
                return theirs.resolve(method.in(type.getName())).orElse(method).equals(method);
            }
            return Stream.of(type.getDeclaredMethods())
                            .noneMatch(own -> own.getName().equals(method.name())
                                    && MemberRef.descriptorOf(own).equals(method.descriptor()))
                    && Stream.concat(Stream.<Class<?>>ofNullable(type.getSuperclass()), Stream.of(type.getInterfaces()))
                            .filter(loaded.apply(method.owner())::isAssignableFrom)
                            .allMatch(above -> inherits(above, method));
        }

        private MethodHandle original(Call call) {
            MemberRef method = call.reference;
            try {
                Lookup lookup = Relinker.lookupOf(host);
                MethodType type = MethodType.fromMethodDescriptorString(method.descriptor(), host.getClassLoader());
                Class<?> owner = loaded.apply(method.owner());
                return call.isSpecial()
                        ? lookup.findSpecial(owner, method.name(), type, host)
                        : lookup.findVirtual(owner, method.name(), type);
            } catch (ReflectiveOperationException e) {
                throw LinkCheck.differs(method.owner(), method + " cannot be called: " + e);
            }
        }
    }
}
