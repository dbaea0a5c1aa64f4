package dev.troupe.internal.codec;

import java.lang.classfile.CodeElement;
import java.lang.classfile.instruction.LineNumber;
import java.lang.classfile.instruction.LocalVariable;
import java.lang.invoke.MethodHandleInfo;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Names what a lambda has captured, in the words of its source where the class file has them. */
final class Captures {
    private static final String LAMBDA = "lambda$";

    private Captures() {}

    /** Returns the fields in which the JDK keeps a lambda's captures, in their order. */
    static List<Field> fieldsOf(Class<?> lambda) {
        return Stream.of(lambda.getDeclaredFields())
                .filter(field -> !Modifier.isStatic(field.getModifiers()) && field.trySetAccessible())
                .sorted(Comparator.comparingInt(
                        field -> Integer.parseInt(field.getName().substring("arg$".length()))))
                .toList();
    }

    static Object[] valuesOf(List<Field> captures, Object lambda) throws IllegalAccessException {
        Object[] values = new Object[captures.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = captures.get(i).get(lambda);
        }
        return values;
    }

    static String describe(Class<?> lambda, SerializedLambda form, int index) {
        String owner = form.getCapturingClass().replace('/', '.');
        String name = form.getImplMethodName();
        if (!name.startsWith(LAMBDA)) {
            return "the receiver of the method reference ::" + name + " in " + owner;
        }
        List<CodeElement> code = codeOf(lambda, form);
        String method = name.substring(LAMBDA.length()).replaceFirst("(\\$\\p{XDigit}+){1,2}$", "");
        String line = code.stream()
                .flatMap(element ->
                        element instanceof LineNumber number ? Stream.of(" at line " + number.line()) : Stream.empty())
                .findFirst()
                .orElse("");
        String where = "the lambda in " + owner + "." + method + line;
        if (index == 0 && form.getImplMethodKind() != MethodHandleInfo.REF_invokeStatic) {
            return "`this`, which " + where + " captures by using a field or an instance method"
                    + " (copy what it needs to a local variable)";
        }
        // The captures are the first parameters, so in the order of slots they are the first variables.
        String variable = code.stream()
                .flatMap(element -> element instanceof LocalVariable local ? Stream.of(local) : Stream.empty())
                .sorted(Comparator.comparingInt(LocalVariable::slot))
                .skip(index)
                .findFirst()
                .map(local -> "variable `" + local.name().stringValue() + "`, ")
                .orElse("");
        return variable + "capture " + (index + 1) + " of " + where;
    }

    private static List<CodeElement> codeOf(Class<?> lambda, SerializedLambda form) {
        return FieldUse.classFileOf(lambda.getNestHost(), form.getImplClass()).stream()
                .flatMap(file -> file.methods().stream())
                .filter(method -> method.methodName().equalsString(form.getImplMethodName()))
                .flatMap(method -> method.code().stream())
                .flatMap(code -> code.elementStream())
                .toList();
    }
}
