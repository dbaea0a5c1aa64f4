package dev.troupe.internal.tune.search;

import static java.util.Objects.requireNonNull;

import dev.troupe.tune.Searcher;
import dev.troupe.tune.Space;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** The trials of a search as points, and the subsets of them to which a Gaussian process is fitted at a bounded cost. */
final class Evidence {
    private static final int MOST_CONSIDERED = 1000;
    private static final int MOST_RUNNING = 64;

    private static final int MOST_MODELLED = 110;
    private static final int NEWEST = 15;
    private static final int BEST = 65;
    private static final double DISTINCT = 0.03;

    /**
     * A trial that has ended.
     *
     * @param age how many older ones have ended
     * @param point its position on every axis, with the middle of those that it lacks
     */
    @SuppressWarnings("ArrayRecordComponent") // Never changed, or compared with equals.
    record Known(int age, TrialOutcome outcome, double[] point, BitSet taken) {}

    final Space space;
    final Axes axes;
    final boolean[] listed;
    final List<? extends Searcher.Observation> trials;
    /** Best first. Of very many, the best and the newest. */
    final List<Known> ranked;

    final List<double[]> running;
    final int ended;

    Evidence(Space space, List<? extends Searcher.Observation> trials) {
        this.space = space;
        this.trials = trials;
        axes = new Axes(space);
        listed = new boolean[axes.size()];
        for (int i = 0; i < listed.length; i++) {
            listed[i] = axes.isListed(i);
        }
        List<TrialOutcome> outcomes = TrialOutcome.of(trials);
        ended = outcomes.size();
        IdentityHashMap<TrialOutcome, Integer> ages = new IdentityHashMap<>();
        outcomes.forEach(each -> ages.put(each, ages.size()));
        ranked = new ArrayList<>();
        for (TrialOutcome outcome : TrialOutcome.ranked(outcomes)) {
            int age = requireNonNull(ages.get(outcome));
            if (ranked.size() < MOST_CONSIDERED / 2 || age >= ended - MOST_CONSIDERED / 2) {
                double[] point = axes.encode(outcome.params());
                ranked.add(new Known(age, outcome, Axes.filled(point), Axes.takenBy(point)));
            }
        }
        running = trials.reversed().stream()
                .filter(TrialOutcome::isUnderWay)
                .limit(MOST_RUNNING)
                .map(trial -> Axes.filled(axes.encode(trial.params())))
                .toList();
    }

    /** Returns the trials to which a kernel is fitted. They change only now and then, so that most fits are remembered. */
    List<Known> settled() {
        int count = 0;
        for (int next = 1; next <= ended; next += Math.clamp(next / 8, 1, 30)) {
            count = next;
        }
        int limit = count;
        List<Known> old = ranked.stream()
                .filter(each -> each.age < limit)
                .sorted(Comparator.comparingInt(Known::age))
                .toList();
        IdentityHashMap<TrialOutcome, Known> known = new IdentityHashMap<>();
        old.forEach(each -> known.put(each.outcome, each));
        return TrialOutcome.ranked(old.stream().map(Known::outcome).toList()).stream()
                .map(each -> requireNonNull(known.get(each)))
                .toList();
    }

    /** Returns the newest trials, the best that differ from each other, and then those that are farthest from all these. */
    List<Known> overview(List<Known> ranked) {
        return choose(ranked, MOST_MODELLED, BEST, NEWEST);
    }

    /** Returns trials that cover the space evenly. */
    List<Known> spreadOut() {
        return choose(ranked, Math.min(MOST_MODELLED, 20 + 20 * listed.length), 1, 0);
    }

    private List<Known> choose(List<Known> ranked, int count, int best, int newest) {
        if (ranked.size() <= count) {
            return ranked;
        }
        List<Known> chosen = new ArrayList<>();
        double[] gaps = new double[ranked.size()];
        Arrays.fill(gaps, Double.POSITIVE_INFINITY);
        IntConsumer choose = index -> {
            chosen.add(ranked.get(index));
            Arrays.setAll(
                    gaps,
                    i -> i == index ? -1 : Math.min(gaps[i], distance(ranked.get(i).point, ranked.get(index).point)));
        };
        for (int i = 0; i < gaps.length && chosen.size() < best; i++) {
            if (gaps[i] > DISTINCT) {
                choose.accept(i);
            }
        }
        IntStream.range(0, gaps.length)
                .boxed()
                .sorted(Comparator.comparingInt(i -> -ranked.get(i).age))
                .limit(newest)
                .filter(i -> gaps[i] >= 0)
                .forEach(choose::accept);
        while (chosen.size() < count) {
            choose.accept(IntStream.range(0, gaps.length)
                    .reduce((a, b) -> gaps[b] > gaps[a] ? b : a)
                    .orElseThrow());
        }
        return chosen;
    }

    /** Returns the trials that are nearest to a point, the nearest first. */
    List<Known> around(double[] centre, List<Known> among) {
        return among.stream()
                .map(each -> Map.entry(each, distance(each.point, centre)))
                .sorted(Map.Entry.comparingByValue())
                .limit(Math.min(MOST_MODELLED, 15 + 6L * centre.length))
                .map(Map.Entry::getKey)
                .toList();
    }

    double distance(double[] a, double[] b) {
        double sum = 0;
        for (int i = 0; i < a.length; i++) {
            double apart = listed[i] && a[i] != b[i] ? 0.5 : a[i] - b[i];
            sum += apart * apart;
        }
        return Math.sqrt(sum);
    }

    /** Returns the distance over the numbers alone. It is infinite between branches. */
    double numericDistance(Known a, Known b) {
        double sum = a.taken.equals(b.taken) ? 0 : Double.POSITIVE_INFINITY;
        for (int i = 0; i < listed.length; i++) {
            sum += listed[i] ? 0 : (a.point[i] - b.point[i]) * (a.point[i] - b.point[i]);
        }
        return Math.sqrt(sum);
    }

    /** Returns how many numbers a trial has. */
    int numbersOf(Known trial) {
        return (int) trial.taken.stream().filter(axis -> !listed[axis]).count();
    }
}
