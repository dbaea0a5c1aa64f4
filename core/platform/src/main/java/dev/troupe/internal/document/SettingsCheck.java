package dev.troupe.internal.document;

import dev.troupe.provider.Launch;
import java.util.Map;

/** Implemented by a provider's factory that can find mistakes in its settings without its service or its programs. */
public interface SettingsCheck {
    /** Throws {@link IllegalArgumentException} for a mistake under {@code provider}, or in the launch's {@code node_config}. */
    void check(Map<String, Object> settings, Launch launch);
}
