package dev.troupe.internal.ranks;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.GroupSpec;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How many ranks a launch has, and how they are dealt to hosts and numbered.
 *
 * @param ranks null for one for each slot
 * @param perNode zero unless that many go to each host
 * @param byNode whether ranks are dealt to the hosts in turn, rather than filling one after another
 * @param rankByNode whether they are numbered in turn, rather than host by host
 */
public record RankMapping(
        @Nullable Integer ranks,
        int perNode,
        boolean byNode,
        boolean rankByNode,
        boolean oversubscribe,
        boolean noLocal) {
    public static final int MOST_RANKS = GroupSpec.MOST_BUNDLES;

    /**
     * Returns the host of each rank.
     *
     * @param hosts each with its slots, and without the launcher's own if that is to be left out
     */
    public List<String> map(List<Host> hosts) {
        if (hosts.isEmpty()) {
            throw new LaunchRefusal(LaunchRefusal.Kind.NO_HOSTS, "no host is left to run on");
        }
        if (hosts.stream().anyMatch(host -> !host.ranks().isEmpty())) {
            return mapByRankLines(hosts);
        }
        // A host with no slots is meant to stay free, so it is oversubscribed only if there is no other.
        List<Host> usable = hosts.stream().anyMatch(host -> host.slotsOr(0) > 0)
                ? hosts.stream().filter(host -> host.slotsOr(0) > 0).toList()
                : hosts;
        int[] counts = perNode > 0 ? countPerNode(usable) : countBySlots(usable);
        List<String> placed = IntStream.range(0, counts.length)
                .boxed()
                .flatMap(index ->
                        Collections.nCopies(counts[index], usable.get(index).name()).stream())
                .toList();
        return number(placed).stream().map(placed::get).toList();
    }

    /** Ranks that have a line go where it says. The others fill the slots that are left, in order. */
    private List<String> mapByRankLines(List<Host> hosts) {
        if (perNode > 0 || byNode || rankByNode) {
            throw new LaunchRefusal(
                    LaunchRefusal.Kind.RANK_LINES,
                    "the hostfile's rank lines say where ranks go, so leave out --map-by, --rank-by and -N");
        }
        int total = total(hosts.stream().mapToLong(host -> host.slotsOr(0)).sum());
        Map<Integer, String> placed = new TreeMap<>();
        List<Host> rest = new ArrayList<>();
        int highest = 0;
        for (Host host : hosts) {
            List<Integer> own = host.ranks().stream()
                    .filter(rank -> ranks == null || rank < total)
                    .toList();
            if (own.size() > capOf(host, oversubscribe && ranks != null)) {
                throw tooFew("the hostfile puts " + own.size() + " ranks on " + host.name() + ", which is given "
                        + host.slotsOr(0) + " slots");
            }
            own.forEach(rank -> placed.put(rank, host.name()));
            highest = host.ranks().stream().reduce(highest, Math::max);
            // The slot of a line beyond -n is not for a rank that was left out by mistake.
            rest.add(new Host(
                    host.name(), Math.max(0, host.slotsOr(0) - host.ranks().size()), null));
        }
        List<Integer> unlisted = IntStream.range(0, total)
                .filter(rank -> !placed.containsKey(rank))
                .boxed()
                .toList();
        long spare = rest.stream().mapToLong(host -> host.slotsOr(0)).sum();
        if (unlisted.size() > spare) {
            throw new LaunchRefusal(
                    LaunchRefusal.Kind.RANK_LINES,
                    "the hostfile has no line for rank " + unlisted.get((int) spare)
                            + ", and no other slot for it; ranks count from 0, and its highest is " + highest);
        }
        Iterator<String> slots = rest.stream()
                .flatMap(host -> Collections.nCopies(Math.min(total, host.slotsOr(0)), host.name()).stream())
                .iterator();
        unlisted.forEach(rank -> placed.put(rank, slots.next()));
        return List.copyOf(placed.values());
    }

    /** Takes the host of each slot, and returns the slot of each rank. */
    public List<Integer> number(List<String> hostOfSlot) {
        Map<String, Integer> order = new HashMap<>();
        Map<String, Integer> seen = new HashMap<>();
        int[] round = new int[hostOfSlot.size()];
        for (int slot = 0; slot < round.length; slot++) {
            order.putIfAbsent(hostOfSlot.get(slot), order.size());
            round[slot] = rankByNode ? seen.merge(hostOfSlot.get(slot), 1, Integer::sum) : 0;
        }
        return IntStream.range(0, round.length)
                .boxed()
                .sorted(Comparator.<Integer>comparingInt(slot -> round[slot])
                        .thenComparingInt(slot -> requireNonNull(order.get(hostOfSlot.get(slot)))))
                .toList();
    }

    private int[] countPerNode(List<Host> hosts) {
        int left = total((long) perNode * hosts.size());
        if (left > (long) perNode * hosts.size()) {
            throw tooFew(left + " ranks do not fit on " + hosts.size() + " hosts at " + perNode + " each");
        }
        int[] counts = new int[hosts.size()];
        for (int i = 0; left > 0; left -= counts[i++]) {
            counts[i] = Math.min(perNode, left);
            if (counts[i] > capOf(hosts.get(i), oversubscribe)) {
                throw tooFew(counts[i] + " ranks do not fit in the " + capOf(hosts.get(i), oversubscribe) + " slots of "
                        + hosts.get(i).name() + hint());
            }
        }
        return counts;
    }

    private int[] countBySlots(List<Host> hosts) {
        long slots = hosts.stream().mapToLong(host -> host.slotsOr(0)).sum();
        int total = total(slots);
        int[] counts = new int[hosts.size()];
        int left = total;
        for (int i = 0; i < counts.length && !byNode; left -= counts[i++]) {
            counts[i] = Math.min(left, hosts.get(i).slotsOr(0));
        }
        // With no -n each slot gets one rank, whatever else is allowed.
        boolean beyond = oversubscribe && ranks != null;
        for (int before = 0; left > 0 && left != before; ) {
            before = left;
            for (int i = 0; i < counts.length && left > 0; i++) {
                if (counts[i] < capOf(hosts.get(i), beyond)) {
                    counts[i]++;
                    left--;
                }
            }
        }
        if (left > 0 || total == 0) {
            throw tooFew(
                    total == 0
                            ? "there is no slot to run in"
                            : total + " ranks do not fit in " + (total - left)
                                    + (oversubscribe ? " max_slots" : " slots") + hint());
        }
        return counts;
    }

    private int total(long otherwise) {
        long total = ranks == null ? otherwise : ranks;
        if (total > MOST_RANKS) {
            throw tooFew("a launch may have " + MOST_RANKS + " ranks, but this one has " + total);
        }
        return (int) total;
    }

    private static int capOf(Host host, boolean beyondSlots) {
        return beyondSlots ? Objects.requireNonNullElse(host.maxSlots(), Integer.MAX_VALUE) : host.slotsOr(0);
    }

    private String hint() {
        return oversubscribe ? "" : "; ask for fewer, or give --oversubscribe";
    }

    private static LaunchRefusal tooFew(String why) {
        return new LaunchRefusal(LaunchRefusal.Kind.NOT_ENOUGH_SLOTS, "not enough slots: " + why);
    }
}
