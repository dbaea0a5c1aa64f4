package dev.troupe.internal.cache;

import static dev.troupe.internal.cache.NameSource.Origin.COMPUTED;
import static dev.troupe.internal.cache.NameSource.Origin.GIVEN;
import static dev.troupe.internal.cache.NameSource.Origin.NEW;

import dev.troupe.internal.cache.MethodCode.Call;
import dev.troupe.internal.wire.JobReply;
import java.nio.file.InvalidPathException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names of all the files that a function could open, traced back to its constants, captures and arguments. */
final class FileNameTracer {
    private static final int MOST_JOINS = 12;
    private static final int MOST_NAMES = 4096;

    private record Opening(NameSource name, Call call, String user) {}

    private final Map<NameSource, Set<NameSource>> sources = new HashMap<>();
    private final Map<NameSource, Set<NameSource>> origins = new HashMap<>();
    private final List<Opening> openings = new ArrayList<>();
    private final Set<NameSource> changed = new HashSet<>();
    private final Set<NameSource> remembered = new HashSet<>();

    void flow(NameSource.Place place, NameSource value) {
        sources.computeIfAbsent(place, _ -> new HashSet<>()).add(value instanceof NameSource.Varargs ? NEW : value);
    }

    void opened(NameSource name, Call call, String user) {
        openings.add(new Opening(name, call, user));
    }

    /** Notes an array or a collection that gets new members. */
    void changed(NameSource container) {
        changed.add(container instanceof NameSource.Varargs ? NEW : container);
    }

    /** Notes a static field that is set, and so outlasts the task. */
    void remembered(NameSource value) {
        remembered.add(value);
    }

    /**
     * Returns what a node must look at, or throws {@link Uncacheable}.
     *
     * @param given the texts in the captures and arguments; null if they are too many
     */
    JobReply.Survey surveyFor(@Nullable Set<String> given) {
        Set<String> read = new TreeSet<>();
        Set<String> written = new TreeSet<>();
        for (Opening opening : openings) {
            String who = opening.call.madeBy(opening.user);
            if (FileCalls.asksForStatus(opening.call)) {
                throw new Uncacheable(who + ", and only the content of a file is known");
            }
            Set<String> names = namesOf(opening.name, given, who, 0);
            if (opening.call.owner().contains("/xml/") && names.stream().anyMatch(name -> name.matches("\\w+:.*"))) {
                throw new Uncacheable(who + " with a URL, and what that holds is not known");
            }
            (FileCalls.onlyWrites(opening.call) ? written : read).addAll(names);
        }
        boolean remembers = remembered.stream().anyMatch(value -> !isName(value, 0));
        return new JobReply.Survey(List.copyOf(read), List.copyOf(written), remembers);
    }

    private boolean isName(NameSource value, int joins) {
        return joins < MOST_JOINS
                && originsOf(value).stream()
                        .allMatch(origin -> origin instanceof NameSource.Text
                                || (origin instanceof NameSource.Joined joined
                                        && joined.parts().stream().allMatch(part -> isName(part, joins + 1))));
    }

    private Set<String> namesOf(NameSource value, @Nullable Set<String> given, String who, int joins) {
        Set<String> names = new HashSet<>();
        for (NameSource origin : originsOf(value)) {
            if (origin instanceof NameSource.Text constant) {
                names.add(constant.text());
            } else if (origin instanceof NameSource.Joined joined && joins < MOST_JOINS) {
                List<List<String>> choices = List.of(List.of());
                for (NameSource part : joined.parts()) {
                    Set<String> next = namesOf(part, given, who, joins + 1);
                    if (choices.size() * (long) next.size() > MOST_NAMES) {
                        throw tooMany(who);
                    }
                    choices = choices.stream()
                            .flatMap(start -> next.stream()
                                    .map(name -> Stream.concat(start.stream(), Stream.of(name))
                                            .toList()))
                            .toList();
                }
                for (List<String> choice : choices) {
                    try {
                        names.add(joined.how().apply(choice).toString());
                    } catch (InvalidPathException e) {
                        throw new Uncacheable(who + ", and " + e.getMessage());
                    }
                }
            } else if (origin != GIVEN && !(origin instanceof NameSource.Member member && isAsGiven(member))) {
                throw new Uncacheable(who + " with a name that it computes; pass it the file's whole name instead");
            } else if (given == null) {
                throw tooMany(who);
            } else {
                names.addAll(given);
            }
        }
        return names;
    }

    private static Uncacheable tooMany(String who) {
        return new Uncacheable(who + ", and its captures and arguments could name too many files");
    }

    /** Returns whether a container is among the captures and arguments, none of whose containers the code could change. */
    private boolean isAsGiven(NameSource.Member member) {
        Set<NameSource> seen = new HashSet<>();
        for (List<NameSource> todo = new ArrayList<>(List.of(member)); !todo.isEmpty(); ) {
            NameSource next = todo.removeLast();
            if (next instanceof NameSource.Member inner) {
                originsOf(inner.container()).stream().filter(seen::add).forEach(todo::add);
            } else if (next != GIVEN) {
                return false;
            }
        }
        return changed.stream().flatMap(each -> originsOf(each).stream()).allMatch(origin -> origin == NEW);
    }

    /** Follows a value back through all the places that it may have been in. */
    private Set<NameSource> originsOf(NameSource value) {
        return origins.computeIfAbsent(value instanceof NameSource.Varargs ? COMPUTED : value, start -> {
            Set<NameSource> seen = new LinkedHashSet<>(List.of(start));
            for (List<NameSource> todo = new ArrayList<>(seen); !todo.isEmpty(); ) {
                sources.getOrDefault(todo.removeLast(), Set.of()).stream()
                        .filter(seen::add)
                        .forEach(todo::add);
            }
            seen.removeIf(NameSource.Place.class::isInstance);
            return seen;
        });
    }
}
