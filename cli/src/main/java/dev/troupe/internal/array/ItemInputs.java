package dev.troupe.internal.array;

import dev.troupe.internal.cache.FileDigests;
import dev.troupe.internal.command.FolderScan;
import dev.troupe.internal.command.ItemCommand;
import dev.troupe.internal.command.Likeness;
import dev.troupe.internal.watch.FileStamps;
import dev.troupe.internal.watch.InputUse;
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
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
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

    /** Begins the last part of a file's stamp, which is for {@link FileContent}. */
    private static final String MARK = OR + "#";

    /** An item's places, and the stamps and versions of what was there before it ran. */
    record Before(List<File> places, Map<String, String> stamps, Map<String, String> versions, long atMs) {
        static final Before NOTHING = new Before(List.of(), Map.of(), Map.of(), 0);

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
     * @param assumed the files that came or changed unseen, and are taken for its own work
     */
    record After(
            Map<String, String> stamps,
            long knownUntilMs,
            Optional<String> changed,
            List<String> unsure,
            String gap,
            List<String> assumed) {}

    Before before(String item) {
        List<File> places = files.placesOf(item);
        if (places.isEmpty()) {
            return Before.NOTHING;
        }
        Map<String, String> stamps = stampsIn(places);
        Map<String, String> versions = new HashMap<>(stamps);
        versions.replaceAll((path, _) -> FileStamps.versionOf(new File(path)));
        return new Before(places, stamps, versions, System.currentTimeMillis());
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
            return new After(stamps, Long.MAX_VALUE, Optional.empty(), List.of(), "", List.of());
        }
        PlaceUse use = seen == null ? PlaceUse.unknown("it was not watched") : seen;
        long endedMs = System.currentTimeMillis();
        if (use.gap() != null) {
            files.forgetListings();
        }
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
        Hands hands = new Hands(use, stamps);
        if (use.gap() != null) {
            fillGap(item, before, now, use, stamps, hands);
        }
        Map<String, String> marked = withMarks(stamps, hands.editsInPlace);
        // This follows the digests, which must be of what it has read.
        for (String key : retouchedUnder(before, use, stamps)) {
            if (use.gap() == null && !hands.editsInPlace) {
                marked.put(key, stamps.get(key) + MARK + FileContent.UNKNOWN);
                hands.changed.add(key);
            } else if (!results.writtenBy(item).contains(key)) {
                hands.addUnsure(key, "its size and time are the same");
            }
        }
        if (hands.editsInPlace) {
            results.noteEditInPlace();
        }
        return new After(
                marked,
                use.gap() == null ? Long.MAX_VALUE : endedMs,
                hands.changed.stream().findFirst(),
                List.copyOf(hands.unsure),
                hands.whyUnsure,
                List.copyOf(hands.assumed));
    }

    /** Who has changed an item's files while it ran. */
    private static final class Hands {
        final Set<String> changed = new TreeSet<>();
        final Set<String> unsure = new LinkedHashSet<>();
        final Set<String> assumed = new TreeSet<>();
        String whyUnsure = "";

        /** Whether a second run would not find its files as the first did. */
        boolean editsInPlace;

        Hands(PlaceUse use, Map<String, String> stamps) {
            Predicate<String> counts = stamps::containsKey;
            editsInPlace = use.inputs().edited().stream().anyMatch(counts);
            use.changed().stream().filter(counts).filter(_ -> use.gap() == null).forEach(changed::add);
            use.inputs().unseen().stream().filter(counts).forEach(assumed::add);
            use.inputs().contested().stream()
                    .filter(counts)
                    .forEach(key -> addUnsure(key, "the item edits it too, but was not seen to make that change"));
        }

        void addUnsure(String key, String why) {
            whyUnsure = unsure.isEmpty() ? why : whyUnsure;
            unsure.add(key);
        }
    }

    /**
     * Files of one format from one archive can have the same size and time, and one may be put in another's place.
     *
     * @param digestAll whether it must not run again for a new mode or link, however long the reading takes
     */
    private static Map<String, String> withMarks(Map<String, String> stamps, boolean digestAll) {
        Map<String, String> marked = new TreeMap<>(stamps);
        long bytesLeft = digestAll ? Long.MAX_VALUE : FileDigests.MOST_DIGESTED_BYTES;
        for (Map.Entry<String, String> stamp : marked.entrySet()) {
            File file = new File(stamp.getKey());
            if (!stamp.getValue().equals(ANY) && !stamp.getKey().endsWith("/") && file.isFile()) {
                boolean withDigest = file.length() <= bytesLeft;
                bytesLeft -= withDigest ? file.length() : 0;
                stamp.setValue(stamp.getValue() + MARK + FileContent.markOf(file, withDigest));
            }
        }
        return marked;
    }

    /** Returns an item's stamps, in which a file that has only a new mode or link is known by that from now on. */
    static Map<String, String> renewed(Map<String, String> stamps) {
        Map<String, String> all = new TreeMap<>(stamps);
        all.replaceAll((key, stamp) -> {
            int at = stamp.indexOf(MARK);
            int end = at + MARK.length();
            return at < 0 ? stamp : stamp.substring(0, end) + FileContent.renewed(new File(key), stamp.substring(end));
        });
        return all;
    }

    private static boolean fitsMark(String key, String stamp) {
        int at = stamp.indexOf(MARK);
        return at < 0 || FileContent.fits(new File(key), stamp.substring(at + MARK.length()));
    }

    /** Returns the files that have the size and time with which it found them, and yet may no longer have that content. */
    private static List<String> retouchedUnder(Before before, PlaceUse use, Map<String, String> stamps) {
        List<String> keys = new ArrayList<>();
        stamps.forEach((key, stamp) -> {
            File file = new File(key);
            String first = before.versions.get(key);
            String found =
                    use.stamps().containsKey(key) ? use.inputs().versions().get(key) : first;
            if (found == null
                    || found.equals(InputUse.RETOUCHED)
                    || stamp.equals(ANY)
                    || isLog(key)
                    || !file.isFile()) {
                return;
            }
            String version = FileStamps.versionOf(file);
            boolean hereToo = first == null ? changedAtMs(file) > before.atMs : !first.equals(version);
            String stampAsFound = use.stamps().getOrDefault(key, before.stamps.getOrDefault(key, Trace.ABSENT));
            if (hereToo && !found.equals(version) && stampAsFound.equals(FileStamps.of(file))) {
                keys.add(key);
            }
        });
        return keys;
    }

    /** Stamps all of its files as they are now. Those are unsure that it may have read before an unknown hand changed them. */
    private void fillGap(
            String item, Before before, Map<String, String> now, PlaceUse use, Map<String, String> stamps, Hands hands)
            throws IOException {
        Set<String> own = new HashSet<>(results.writtenBy(item));
        own.addAll(use.written());
        Map<String, String> all = new TreeMap<>(now);
        for (String key : use.changed()) {
            all.put(key, files.stampOf(key));
        }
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
                boolean mayBeInput = !key.endsWith("/")
                        && new File(key).isFile()
                        && !use.unread().contains(key);
                boolean doubtful = mayBeInput && !first.equals(Trace.ABSENT) && !first.startsWith("0 ");
                hands.editsInPlace |= doubtful;
                if (doubtful && !own.contains(key)) {
                    hands.addUnsure(key, String.valueOf(use.gap()));
                } else {
                    written.add(key);
                    if (mayBeInput) {
                        hands.assumed.add(key);
                    }
                }
            }
        }
        for (File place : before.places) {
            if (ItemFiles.isLarge(place)) {
                FolderScan scan = FolderScan.of(place.toPath().normalize(), "");
                stamps.put(place + ItemFiles.ALL, scan.digest());
                scan.files().keySet().stream()
                        .filter(file -> !results.owns(file) && !isLog(file.toString()))
                        .filter(file ->
                                !use.written().contains(file.toString()) && changedAtMs(file.toFile()) > before.atMs)
                        .findFirst()
                        .ifPresent(file -> hands.assumed.add(file.toString()));
            }
        }
        results.addWritten(item, written);
    }

    private static boolean isLog(String key) {
        return !key.endsWith("/") && NodeSurvey.LOG.matcher(key).matches();
    }

    /**
     * Returns a file that is not as the item's run left it.
     *
     * @param doubts takes the large folders of which that is not known. It may have edited those in place, so it is not to run again for them.
     */
    Optional<String> changeFor(long number, ItemRecord record, Consumer<String> doubts) throws IOException {
        for (Map.Entry<String, String> stamp : record.stamps().entrySet()) {
            String key = stamp.getKey();
            String now = files.stampOf(key);
            boolean same;
            if (key.endsWith(ItemFiles.ALL)) {
                Likeness likeness = Likeness.of(stamp.getValue(), now);
                same = likeness != Likeness.DIFFERENT;
                if (same && (likeness == Likeness.DOUBTFUL || now.startsWith(FolderScan.IN_PART))) {
                    doubts.accept(nameOf(key));
                }
            } else if (stamp.getValue().equals(ANY)) {
                same = !now.equals(Trace.ABSENT) || isLog(key);
            } else {
                same = (OR + stamp.getValue() + OR).contains(OR + now + OR) && fitsMark(key, stamp.getValue());
            }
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
