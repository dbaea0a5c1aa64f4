package dev.troupe.internal.ranks;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
 */
public record Host(
        String name, @Nullable Integer slots, @Nullable Integer maxSlots) {
    static final int MOST_SLOTS = 1_000_000;

    /** Reads {@code a,a,b:4}, in which each mention is one slot. A host that is mentioned once, with no count, states none. */
    private static List<Host> mentions(List<String> lists, Predicate<String> isWholeName) {
        Map<String, Host> hosts = new LinkedHashMap<>();
        for (String word : String.join(",", lists).split(",", -1)) {
            Host host = parse(word.strip(), isWholeName, "--host: ");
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
        Matcher counted = Pattern.compile("(.+):([^:\\]]*)").matcher(word);
        boolean isIpv6 =
                word.contains("::") || word.chars().filter(each -> each == ':').count() == 7;
        boolean hasCount = !isWholeName.test(word) && !(isIpv6 && !word.startsWith("[")) && counted.matches();
        String name = hasCount ? counted.group(1) : word;
        if (word.matches("\\+(n\\d+|e(:\\d+)?)")) {
            throw new LaunchRefusal(
                    LaunchRefusal.Kind.PARSE_ERROR, where + "relative hosts such as " + word + " are not supported");
        }
        if (!isWholeName.test(name) && !name.matches("[\\p{L}\\p{N}_.:%\\[\\]-]+")) {
            throw new LaunchRefusal(LaunchRefusal.Kind.PARSE_ERROR, where + "'" + word + "' is not the name of a host");
        }
        return new Host(name, hasCount ? count(counted.group(2), where) : null, null);
    }

    static int count(String text, String where) {
        if (!text.matches("\\d{1,7}") || Integer.parseInt(text) > MOST_SLOTS) {
            throw new LaunchRefusal(
                    LaunchRefusal.Kind.BAD_SLOTS,
                    where + "a number of slots is a whole number from 0 to " + MOST_SLOTS + ", unlike '" + text + "'");
        }
        return Integer.parseInt(text);
    }

    int slotsOr(int otherwise) {
        return slots == null ? otherwise : slots;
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
        return mentions(lists, isWholeName.or(listed::containsKey)).stream()
                .map(picked -> {
                    Host host = listed.get(picked.name);
                    if (host == null) {
                        throw new LaunchRefusal(
                                LaunchRefusal.Kind.HOST_NOT_IN_ALLOCATION,
                                "--host names " + picked.name + ", which is not in the hostfile");
                    }
                    return picked.slots == null
                            ? host
                            : new Host(host.name, Math.min(picked.slots, host.slotsOr(MOST_SLOTS)), host.maxSlots);
                })
                .toList();
    }
}
