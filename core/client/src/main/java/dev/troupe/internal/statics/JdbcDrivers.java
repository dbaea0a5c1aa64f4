package dev.troupe.internal.statics;

import static java.util.Objects.requireNonNull;

import dev.troupe.SerializationException;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * Reads the JDBC drivers that a program has registered, and registers them in a worker, where one thread at a time may.
 * {@code DriverManager}'s own methods would hide those that Troupe's class loader cannot see.
 */
final class JdbcDrivers {
    private static final ClassValue<Boolean> IS_SERVICE = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            try {
                return ServiceLoader.load(Driver.class, type.getClassLoader()).stream()
                        .anyMatch(each -> each.type() == type);
            } catch (ServiceConfigurationError _) {
                return false;
            }
        }
    };

    /** The copies that this worker has been sent. */
    private static final List<Object> COPIES = new ArrayList<>();

    private JdbcDrivers() {}

    /** Returns the manager's own list. */
    private static List<?> entries() {
        return JdkFields.ofClass("java/sql/DriverManager", "registeredDrivers") instanceof List<?> all
                ? all
                : List.of();
    }

    private static Object driverIn(Object entry) {
        return requireNonNull(JdkFields.ofObject(entry, "driver"));
    }

    /** Returns them in their order, or null if there are none. One that its jar lists as a service goes by its class's name. */
    static @Nullable List<Object> registered() {
        List<Object> all = new ArrayList<>();
        for (Object entry : entries()) {
            Object driver = driverIn(entry);
            all.add(IS_SERVICE.get(driver.getClass()) ? driver.getClass().getName() : driver);
        }
        return all.isEmpty() ? null : all;
    }

    /** The first that accepts a URL gets it, so they come before any others. */
    static void register(List<?> sent, ClassLoader classes) throws ReflectiveOperationException {
        var _ = DriverManager.getLoginTimeout(); // Its list must exist.
        List<Object> earlier = List.copyOf(COPIES);
        COPIES.clear();
        List<Object> order = new ArrayList<>();
        try {
            for (Object each : sent) {
                Object driver = each instanceof String name ? serviceOf(name, classes) : each;
                if (driver == null) {
                    continue;
                }
                DriverManager.registerDriver((Driver) driver);
                order.add(driver);
                if (!(each instanceof String)) {
                    COPIES.add(driver);
                }
            }
        } catch (SQLException e) {
            throw new SerializationException("cannot register the program's JDBC drivers here: " + e, e);
        }
        entries().sort(Comparator.comparingLong(entry -> Integer.toUnsignedLong(order.indexOf(driverIn(entry)))));
        entries().removeIf(entry -> earlier.contains(driverIn(entry)) && !order.contains(driverIn(entry)));
    }

    /** Returns null for one that is not on the job's class path, as that of an embedded head's journal may not be. */
    private static @Nullable Object serviceOf(String name, ClassLoader classes) throws ReflectiveOperationException {
        Class<?> type;
        try {
            type = Class.forName(name, true, classes); // Most register themselves.
        } catch (ClassNotFoundException _) {
            return null;
        }
        for (Object entry : entries()) {
            if (driverIn(entry).getClass() == type) {
                return driverIn(entry);
            }
        }
        return type.getConstructor().newInstance();
    }
}
