package dev.troupe.internal.watch;

import java.util.Map;
import java.util.Set;

/**
 * What tells whether the files that a program has found were changed under it, where their sizes and times do not. The keys are those of {@link FileStamps}.
 *
 * @param versions of the files that it has not written, as it found them, or {@link #RETOUCHED}
 * @param edited the files that it has read and changed, so that a second run would not find them as the first did
 * @param contested those of the edited that have also changed between its own calls
 * @param unseen those that have changed while its writes could not be seen
 */
public record InputUse(Map<String, String> versions, Set<String> edited, Set<String> contested, Set<String> unseen) {
    public static final InputUse NONE = new InputUse(Map.of(), Set.of(), Set.of(), Set.of());

    /** In place of a version: it has linked the file or set its mode, which makes a new one. */
    public static final String RETOUCHED = "retouched";
}
