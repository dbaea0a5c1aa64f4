package dev.troupe.testkit;

import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Fails a test that leaves behind a thread, a descriptor, a child process, shared memory or one of Troupe's temporary
 * files. They get some seconds to go. What the JDK keeps for itself does not count.
 *
 * {@snippet :
 * @ExtendWith(LeakCheck.class)
 * class PipelineTest {}
 * }
 *
 * <p>The check looks at the whole JVM, so tests that use it must not run in parallel with others. Descriptors and shared
 * memory are checked only on Linux.
 */
public final class LeakCheck implements BeforeAllCallback, AfterAllCallback, BeforeEachCallback, AfterEachCallback {
    private final boolean wholeClass;

    /** Checks after each test. */
    public LeakCheck() {
        this(false);
    }

    private LeakCheck(boolean wholeClass) {
        this.wholeClass = wholeClass;
    }

    /** Checks once, after the last test of a class whose tests share something. Put it in a static field. */
    public static LeakCheck perClass() {
        return new LeakCheck(true);
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        if (wholeClass) {
            begin(context);
        }
    }

    @Override
    public void beforeEach(ExtensionContext context) {
        if (!wholeClass) {
            begin(context);
        }
    }

    @Override
    public void afterEach(ExtensionContext context) {
        if (!wholeClass) {
            end(context);
        }
    }

    @Override
    public void afterAll(ExtensionContext context) {
        if (wholeClass) {
            end(context);
        }
    }

    private void begin(ExtensionContext context) {
        store(context).put(Footprint.class, Footprint.take());
    }

    private void end(ExtensionContext context) {
        Footprint before = store(context).remove(Footprint.class, Footprint.class);
        if (before != null) {
            before.assertNothingAdded(Footprint.PATIENCE);
        }
    }

    private ExtensionContext.Store store(ExtensionContext context) {
        return context.getStore(ExtensionContext.Namespace.create(this));
    }
}
