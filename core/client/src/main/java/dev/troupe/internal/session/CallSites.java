package dev.troupe.internal.session;

import dev.troupe.internal.spi.Bound;
import dev.troupe.internal.spi.work.TwoStepCall;
import org.jspecify.annotations.Nullable;

/**
 * Finds the line of the user's code that submits a function. Walking the stack costs more than all the rest of a
 * submission, so a function's class that has come from one line often enough is taken to keep coming from there.
 */
final class CallSites {
    private static final int SAME_SITE_TO_TRUST = 32;
    private static final StackWalker WALKER = StackWalker.getInstance();

    private static final ClassValue<Seen> SEEN = new ClassValue<>() {
        @Override
        protected Seen computeValue(Class<?> type) {
            return new Seen();
        }
    };

    private static final class Seen {
        volatile @Nullable String trusted;
        String site = "";
        int times;
    }

    private CallSites() {}

    static String of(Object function) {
        Seen seen = SEEN.get(
                switch (function) {
                    case Bound(InputBatch batch, var _) -> batch.function().getClass();
                    case Bound bound -> bound.function().getClass();
                    case TwoStepCall<?, ?> staged -> staged.kind();
                    default -> function.getClass();
                });
        String trusted = seen.trusted;
        if (trusted != null) {
            return trusted;
        }
        String site = WALKER.walk(frames -> frames.filter(CallSites::isUsers).findFirst())
                .map(CallSites::show)
                .orElse("an unknown place");
        synchronized (seen) {
            seen.times = site.equals(seen.site) ? seen.times + 1 : 1;
            seen.site = site;
            if (seen.times >= SAME_SITE_TO_TRUST) {
                seen.trusted = site;
            }
        }
        return site;
    }

    private static boolean isUsers(StackWalker.StackFrame frame) {
        String name = frame.getClassName();
        return !name.startsWith("dev.troupe.internal.session.")
                && !name.startsWith("dev.troupe.internal.driver.Reconnecting")
                && !name.startsWith("dev.troupe.internal.tune.")
                && !name.equals("dev.troupe.internal.codec.FunctionSnapshot")
                && !name.startsWith("dev.troupe.pekko.")
                && !name.equals("dev.troupe.Mapping")
                && !name.startsWith("jdk.")
                && !name.startsWith("java.");
    }

    private static String show(StackWalker.StackFrame frame) {
        return frame.getClassName() + "." + frame.getMethodName() + "(" + frame.getFileName() + ":"
                + frame.getLineNumber() + ")";
    }
}
