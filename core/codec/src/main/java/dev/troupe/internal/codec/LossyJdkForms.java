package dev.troupe.internal.codec;

import java.io.Serializable;
import java.util.Arrays;
import java.util.function.Consumer;
import java.util.logging.LogRecord;
import javax.swing.tree.DefaultMutableTreeNode;
import org.jspecify.annotations.Nullable;

/** Refuses the JDK's objects whose {@code writeObject} would quietly drop or alter a part of them. */
final class LossyJdkForms {
    private LossyJdkForms() {}

    /** Returns the check for a class's objects, or null if they need none. It goes by name, so as to load no module. */
    static @Nullable Consumer<Object> checkFor(Class<?> type) {
        for (Class<?> level = type; level != null; level = level.getSuperclass()) {
            if (level.getName().equals("javax.swing.tree.DefaultMutableTreeNode")) {
                return LossyJdkForms::checkNode;
            }
            if (level.getName().equals("java.util.logging.LogRecord")) {
                return LossyJdkForms::checkRecord;
            }
        }
        return null;
    }

    private static void checkNode(Object node) {
        Object content = ((DefaultMutableTreeNode) node).getUserObject();
        if (content != null && !(content instanceof Serializable)) {
            throw new NotEncodableException(
                    node.getClass().getName(), "it would drop its userObject, which is not Serializable");
        }
    }

    private static void checkRecord(Object record) {
        Object[] parameters = ((LogRecord) record).getParameters();
        if (parameters != null && !Arrays.stream(parameters).allMatch(each -> each == null || each instanceof String)) {
            throw new NotEncodableException(record.getClass().getName(), "its parameters would arrive as strings");
        }
    }
}
