package dev.troupe.internal.ranks;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A host as a hostfile or {@code --host} gives it.
 *
 * @param slots null for one for each of its CPUs
 * @param maxSlots how many ranks it may have when oversubscribed; null for any number
 * @param ranks those that a hostfile's rank lines put on it
 */
public record Host(
        String name, @Nullable Integer slots, @Nullable Integer maxSlots, List<Integer> ranks) {
    static final int MOST_SLOTS = 1_000_000;

    /** From here on, a number after a colon is more likely a port than a count. */
    private static final int FIRST_PORT = 1024;

    private static final Pattern COUNTED = Pattern.compile("(.+):([^:\\]]*)");
    private static final Pattern NAME = Pattern.compile("[\\p{L}\\p{N}_.:%-]+|\\[[\\w.%-]*:[\\w.:%-]*](:\\d+)?");

    public Host(String name, @Nullable Integer slots, @Nullable Integer maxSlots) {
        this(name, slots, maxSlots, List.of());
    }

    /** Reads {@code a,a,b:4}, in which each mention is one slot. A host that is mentioned once, with no count, states none. */
    private static List<Host> mentions(List<String> lists, Predicate<String> isWholeName) {
        Map<String, Host> hosts = new LinkedHashMap<>();
        for (String word : HostRanges.expand(String.join(",", lists), isWholeName, "--host: ")) {
            Host host = parse(word, isWholeName, "--host: ");
            hosts.merge(
                    host.name,
                    host,
                    (earlier, later) ->
                            new Host(host.name, Math.min(MOST_SLOTS, earlier.slotsOr(1) + later.slotsOr(1)), null));
        }
        return List.copyOf(hosts.values());
    }

    /** Reads {@code name} or {@code name:N}. Nodes are named {@code HOST:PORT} by default, so known names stay whole. */
    static Host parse(String word, Predicate<String> isWholeName, String where) {
        Matcher counted = COUNTED.matcher(word);
        boolean isIpv6 =
                word.contains("::") || word.chars().filter(each -> each == ':').count() == 7;
        boolean hasCount = !isWholeName.test(word) && !(isIpv6 && !word.startsWith("[")) && counted.matches();
        String name = hasCount ? counted.group(1) : word;
        if (word.matches("\\+(n\\d+|e(:\\d+)?)")) {
            throw new LaunchRefusal(
                    LaunchRefusal.Kind.PARSE_ERROR, where + "relative hosts such as " + word + " are not supported");
        }
        if (!isWholeName.test(name) && !NAME.matcher(name).matches()) {
            throw new LaunchRefusal(LaunchRefusal.Kind.PARSE_ERROR, where + "'" + word + "' is not the name of a host");
        }
        Integer slots = hasCount ? count(counted.group(2), where) : null;
        if (slots != null && slots >= FIRST_PORT && !name.matches(".+:\\d+")) {
            throw new LaunchRefusal(
                    LaunchRefusal.Kind.BAD_SLOTS,
                    where + "no node is called '" + word + "', and " + slots
                            + " may be a port or a count; in a hostfile, write '" + name + " port=" + slots
                            + "' for ssh's port, or '" + name + " slots=" + slots + "'");
        }
        return new Host(name, slots, null);
    }

    static int count(String text, String where) {
        if (!text.matches("\\d{1,7}") || Integer.parseInt(text) > MOST_SLOTS) {
            throw new LaunchRefusal(
                    LaunchRefusal.Kind.BAD_SLOTS,
                    where + "a number of slots is a whole number from 0 to " + MOST_SLOTS + ", unlike '" + text + "'");
        }
        return Integer.parseInt(text);
    }

    public int slotsOr(int otherwise) {
        return slots == null ? otherwise : slots;
    }

    public Host withSlots(int count) {
        return new Host(name, count, maxSlots, ranks);
    }

    /** Leaves out the hosts that an option bars, and refuses if a rank line needs one of them. */
    public static List<Host> without(Collection<Host> hosts, Predicate<String> isBarred, String option) {
        for (Host host : hosts) {
            if (isBarred.test(host.name) && !host.ranks.isEmpty()) {
                throw new LaunchRefusal(
                        LaunchRefusal.Kind.RANK_LINES,
                        "the hostfile puts rank " + host.ranks.getFirst() + " on " + host.name + ", which " + option
                                + " leaves out");
            }
        }
        return hosts.stream().filter(host -> !isBarred.test(host.name)).toList();
    }

    /** Returns the hosts of {@code --host} when there is no hostfile. */
    public static List<Host> alone(List<String> lists, Predicate<String> isWholeName) {
        return mentions(lists, isWholeName).stream()
                .map(host -> new Host(host.name, host.slotsOr(1), null))
                .toList();
    }

    /** Returns the hosts of a hostfile that {@code --host} picks. A count there lowers the file's. */
    public static List<Host> within(List<Host> file, List<String> lists, Predicate<String> isWholeName) {
        Map<String, Host> listed = file.stream().collect(Collectors.toMap(Host::name, host -> host));
        List<Host> picks = mentions(lists, isWholeName.or(listed::containsKey));
        Set<String> names = picks.stream().map(Host::name).collect(Collectors.toSet());
        var _ = without(file, name -> !names.contains(name), "--host");
        return picks.stream()
                .map(picked -> {
                    Host host = listed.get(picked.name);
                    if (host == null) {
                        throw new LaunchRefusal(
                                LaunchRefusal.Kind.HOST_NOT_IN_ALLOCATION,
                                "--host names " + picked.name + ", which is not in the hostfile");
                    }
                    return picked.slots == null
                            ? host
                            : host.withSlots(Math.min(picked.slots, host.slotsOr(MOST_SLOTS)));
                })
                .toList();
    }
}
