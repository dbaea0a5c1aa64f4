package dev.troupe.internal.statics;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.net.Authenticator;
import java.net.PasswordAuthentication;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An authenticator without the JDK's fields, which are closed and only describe its latest request.
 *
 * @param values those of its own fields, in the order of their names
 */
record CopiedAuthenticator(Class<?> type, List<@Nullable Object> values) {
    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    private record Login(String user, char[] password) {}

    static CopiedAuthenticator of(Authenticator original) {
        List<@Nullable Object> values = new ArrayList<>();
        for (Field field : fieldsOf(original)) {
            Object value = Parts.read(field, original);
            values.add(
                    value instanceof PasswordAuthentication login
                            ? new Login(login.getUserName(), login.getPassword())
                            : value);
        }
        return new CopiedAuthenticator(original.getClass(), values);
    }

    private static List<Field> fieldsOf(Object authenticator) {
        return Parts.fieldsOf(authenticator).stream()
                .sorted(Comparator.comparing(Field::getName))
                .toList();
    }

    /** Runs none of its class's constructors. */
    Object make() throws ReflectiveOperationException {
        Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
        Constructor<?> constructor =
                (Constructor<?>) factory.getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                        .invoke(
                                factory.getMethod("getReflectionFactory").invoke(null),
                                type,
                                Authenticator.class.getConstructor());
        Object made = constructor.newInstance();
        List<Field> fields = fieldsOf(made);
        for (int i = 0; i < fields.size(); i++) {
            Object value = values.get(i);
            fields.get(i)
                    .set(
                            made,
                            value instanceof Login login
                                    ? new PasswordAuthentication(login.user, login.password)
                                    : value);
        }
        return made;
    }

    /** Leaves the credentials out. */
    @Override
    public String toString() {
        return type.getName();
    }
}
