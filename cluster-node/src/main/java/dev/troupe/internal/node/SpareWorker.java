package dev.troupe.internal.node;

import dev.troupe.Resources;
import dev.troupe.internal.spawn.AotCache;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.JvmProfile;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import java.util.function.Consumer;
import org.apache.pekko.actor.typed.ActorSystem;

/** Has a worker JVM start while its node does, so that the first task need not wait for one. */
final class SpareWorker {
    private static final Duration KEPT = Duration.ofSeconds(10);

    private SpareWorker() {}

    static void start(Resources offered, ActorSystem<?> system, Consumer<NodeActor.Input> node) {
        // Without the cache it would take more from the node's own start than it gives to the first task.
        if (offered.get(Amounts.CPU) > 0
                && !AotCache.ofThisJvm()
                        .map(AotCache::workerOptions)
                        .orElse(List.of())
                        .isEmpty()) {
            List<String> options = likelyOptions();
            node.accept((core, _) -> core.startSpareWorker(options));
            var _ = system.scheduler()
                    .scheduleOnce(
                            KEPT, () -> node.accept((core, _) -> core.stopSpareWorker()), system.executionContext());
        }
    }

    /** A task's JVM has its submitter's time zone, locale and folder, which are likely to be this one's. A wrong guess costs only time. */
    private static List<String> likelyOptions() {
        Locale locale = Locale.getDefault();
        return List.of(
                "-Duser.timezone=" + TimeZone.getDefault().getID(),
                "-Duser.language=" + locale.getLanguage(),
                "-Duser.script=" + locale.getScript(),
                "-Duser.country=" + locale.getCountry(),
                "-Duser.variant=" + locale.getVariant(),
                JvmProfile.folder(System.getProperty("user.dir")));
    }
}
