package dev.troupe.internal.array;

import dev.troupe.internal.command.ItemCommand;
import dev.troupe.internal.watch.FileStamps;
import dev.troupe.internal.watch.PlaceUse;
import dev.troupe.internal.watch.Trace;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether an item's result still stands for the files that it reaches by absolute paths.
 *
 * <p>Its record stamps what it has written as it left that, and all else as it found it. So any difference is another's doing, whether
 * during its run or after. Its node tells what it has used. Where that has a gap, all of its files count but those known to be unread.
 */
record ItemInputs(ItemFiles files, ResultsFolder results) {
    /** In place of a stamp: any content will do. */
    private static final String ANY = "any";

    /** Stands between the node's stamp and this machine's, where the two do not see one disk, or not at once. */
    private static final String OR = "|";

    /** Begins the last part of a file's stamp, which has its time of change and a sample of its content. */
    private static final String SAMPLE = OR + "#";

    /** An item's places, and the stamps of what was there before it ran. */
    record Before(List<File> places, Map<String, String> stamps, long atMs) {
        static final Before NOTHING = new Before(List.of(), Map.of(), 0);

        ItemCommand.@Nullable Places forNode() {
            return places.isEmpty()
                    ? null
                    : new ItemCommand.Places(
                            places.stream().map(File::getPath).toList(),
                            stamps.keySet().stream()
                                    .filter(path -> !Trace.FOLDER.equals(stamps.get(path)))
                                    .toList());
        }
    }

    /**
     * What goes in an {@link ItemRecord}.
     *
     * @param changed a file that is known to have been changed under it by another
     * @param gap why the hand that changed those which are unsure is not known
     */
    record After(
            Map<String, String> stamps, long knownUntilMs, Optional<String> changed, List<String> unsure, String gap) {}

    Before before(String item) {
        List<File> places = files.placesOf(item);
        return places.isEmpty() ? Before.NOTHING : new Before(places, stampsIn(places), System.currentTimeMillis());
    }

    private Map<String, String> stampsIn(List<File> places) {
        Map<String, String> stamps = new HashMap<>();
        for (File file : files.in(places)) {
            if (!results.owns(file.toPath())) {
                stamps.put(file.getPath(), FileStamps.of(file));
            }
        }
        return stamps;
    }

    After after(String item, Before before, @Nullable PlaceUse seen) throws IOException {
        Map<String, String> stamps = new TreeMap<>();
        files.common().forEach(file -> stamps.put(file.getPath(), ANY));
        if (before.places.isEmpty()) {
            return new After(stamps, Long.MAX_VALUE, Optional.empty(), List.of(), "");
        }
        PlaceUse use = seen == null ? PlaceUse.unknown("it was not watched") : seen;
        long endedMs = System.currentTimeMillis();
        Map<String, String> now = stampsIn(before.places);
        boolean stillHere = now.equals(before.stamps);
        for (Map.Entry<String, String> each : use.stamps().entrySet()) {
            String key = each.getKey();
            // A file that has changed here since is one that the node has seen too, and its stamp alone counts.
            boolean apart = stillHere
                    && !use.changed().contains(key)
                    && (!new File(key).exists() || changedAtMs(new File(key)) <= before.atMs);
            String here = apart ? files.stampOf(key) : each.getValue();
            if (!results.owns(new File(key).toPath()) && !(use.written().contains(key) && isLog(key))) {
                stamps.put(key, here.equals(each.getValue()) ? here : each.getValue() + OR + here);
            }
        }
        for (String made : use.madeElsewhere()) {
            File file = new File(made);
            if (file.isFile()
                    && !isLog(made)
                    && !results.owns(file.toPath())
                    && files.isForOutputs(file, before.places)) {
                stamps.putIfAbsent(made, ANY);
            }
        }
        if (use.gap() == null) {
            return new After(
                    withSamples(stamps),
                    Long.MAX_VALUE,
                    use.changed().stream().filter(stamps::containsKey).findFirst(),
                    List.of(),
                    "");
        }
        List<String> unsure = fillGap(item, before, now, use, stamps);
        return new After(withSamples(stamps), endedMs, Optional.empty(), unsure, use.gap());
    }

    /** Files of one format from one archive can have the same size and time, and one may be put in another's place. */
    private static Map<String, String> withSamples(Map<String, String> stamps) {
        Map<String, String> sampled = new TreeMap<>(stamps);
        sampled.replaceAll((key, stamp) -> stamp.equals(ANY) || key.endsWith("/")
                ? stamp
                : FileSample.of(new File(key))
                        .map(sample -> stamp + SAMPLE + sample)
                        .orElse(stamp));
        return sampled;
    }

    private static boolean fitsSample(String key, String stamp) {
        int at = stamp.indexOf(SAMPLE);
        return at < 0 || FileSample.fits(new File(key), stamp.substring(at + SAMPLE.length()));
    }

    /** Stamps all of its files as they are now, and returns those that it may have read before an unknown hand changed them. */
    private List<String> fillGap(
            String item, Before before, Map<String, String> now, PlaceUse use, Map<String, String> stamps)
            throws IOException {
        Set<String> own = new HashSet<>(results.writtenBy(item));
        own.addAll(use.written());
        Map<String, String> all = new TreeMap<>(now);
        for (String key : use.changed()) {
            all.put(key, files.stampOf(key));
        }
        List<String> unsure = new ArrayList<>();
        List<String> written = new ArrayList<>(use.written());
        for (Map.Entry<String, String> each : all.entrySet()) {
            String key = each.getKey();
            boolean watched = use.stamps().containsKey(key);
            String first = use.stamps().getOrDefault(key, before.stamps.getOrDefault(key, Trace.ABSENT));
            boolean changed = watched ? use.changed().contains(key) : !first.equals(each.getValue());
            if (!changed) {
                stamps.putIfAbsent(key, use.unread().contains(key) ? ANY : each.getValue());
            } else if (isLog(key)) {
                stamps.put(key, ANY);
            } else {
                stamps.put(key, each.getValue());
                boolean hadContent = !first.equals(Trace.ABSENT) && !first.startsWith("0 ");
                boolean doubtful =
                        hadContent && !key.endsWith("/") && !each.getValue().equals(Trace.ABSENT);
                (doubtful && !own.contains(key) && !use.unread().contains(key) ? unsure : written).add(key);
            }
        }
        for (File place : before.places) {
            if (ItemFiles.isLarge(place)) {
                stamps.put(place + ItemFiles.ALL, files.stampOf(place + ItemFiles.ALL));
            }
        }
        results.addWritten(item, written);
        return unsure;
    }

    private static boolean isLog(String key) {
        return !key.endsWith("/") && NodeSurvey.LOG.matcher(key).matches();
    }

    /** Returns a file that is not as the item's run left it. */
    Optional<String> changeFor(long number, ItemRecord record) throws IOException {
        for (Map.Entry<String, String> stamp : record.stamps().entrySet()) {
            String key = stamp.getKey();
            String now = files.stampOf(key);
            boolean same = stamp.getValue().equals(ANY)
                    ? !now.equals(Trace.ABSENT) || isLog(key)
                    : (OR + stamp.getValue() + OR).contains(OR + now + OR) && fitsSample(key, stamp.getValue());
            if (!same) {
                return Optional.of(nameOf(key));
            }
        }
        List<File> come = new ArrayList<>(files.common());
        if (record.knownUntilMs() != Long.MAX_VALUE) {
            long knownUntilMs = record.knownUntilMs() == 0 ? results.storedAtMs(number) : record.knownUntilMs();
            files.in(files.placesOf(record.item())).stream()
                    .filter(file -> !results.owns(file.toPath()) && changedAtMs(file) > knownUntilMs)
                    .forEach(come::add);
        }
        return come.stream()
                .map(File::getPath)
                .filter(path -> !record.stamps().containsKey(path))
                .findFirst();
    }

    /** Unlike the time of its content, this is new in a file that was moved or copied here. */
    private static long changedAtMs(File file) {
        try {
            return ((FileTime) Files.getAttribute(file.toPath(), "unix:ctime", LinkOption.NOFOLLOW_LINKS)).toMillis();
        } catch (IOException _) {
            return Long.MAX_VALUE;
        }
    }

    /** Returns what a user would call the subject of a stamp. */
    static String nameOf(String key) {
        return new File(key) + (key.endsWith(FileStamps.STEM) && !key.endsWith(ItemFiles.ALL) ? "*" : "");
    }
}
