package dev.troupe.internal.watch;

import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a program has done with the files and folders that it was given. The keys are those of {@link FileStamps}.
 *
 * @param stamps of what it has written as it left that, and of all else as it found it
 * @param written the keys of what it has made, changed or removed
 * @param madeElsewhere the paths of other files that it has written and that are named after one it was given, as {@code s1.bam} is after {@code s1.fq}
 * @param changed the keys of what something that was not watched has changed under it
 * @param unread after a gap, the files whose earlier content it has not read
 * @param inputs what became of the files that it found there
 * @param gap why it may have used more, in words that follow "as"; null if it has not
 */
public record PlaceUse(
        Map<String, String> stamps,
        Set<String> written,
        Set<String> madeElsewhere,
        Set<String> changed,
        Set<String> unread,
        InputUse inputs,
        @Nullable String gap) {
    public static PlaceUse unknown(String why) {
        return new PlaceUse(Map.of(), Set.of(), Set.of(), Set.of(), Set.of(), InputUse.NONE, why);
    }
}
