package dev.troupe.internal.cache;

import static dev.troupe.internal.cache.Source.Origin.COMPUTED;
import static dev.troupe.internal.cache.Source.Origin.GIVEN;
import static dev.troupe.internal.cache.Source.Origin.NEW;

import dev.troupe.internal.cache.MethodCode.Call;
import dev.troupe.internal.wire.Reply;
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
final class FileNames {
    private static final int MOST_JOINS = 12;
    private static final int MOST_NAMES = 4096;

    private record Opening(Source name, Call call, String user) {}

    private final Map<Source, Set<Source>> sources = new HashMap<>();
    private final Map<Source, Set<Source>> origins = new HashMap<>();
    private final List<Opening> openings = new ArrayList<>();
    private final Set<Source> changed = new HashSet<>();
    private final Set<Source> remembered = new HashSet<>();

    void flow(Source.Place place, Source value) {
        sources.computeIfAbsent(place, _ -> new HashSet<>()).add(value instanceof Source.Varargs ? NEW : value);
    }

    void opened(Source name, Call call, String user) {
        openings.add(new Opening(name, call, user));
    }

    /** Notes an array or a collection that gets new members. */
    void changed(Source container) {
        changed.add(container instanceof Source.Varargs ? NEW : container);
    }

    /** Notes a static field that is set, and so outlasts the task. */
    void remembered(Source value) {
        remembered.add(value);
    }

    /**
     * Returns what a node must look at, or throws {@link Uncacheable}.
     *
     * @param given the texts in the captures and arguments; null if they are too many
     */
    Reply.Survey surveyFor(@Nullable Set<String> given) {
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
        return new Reply.Survey(List.copyOf(read), List.copyOf(written), remembers);
    }

    private boolean isName(Source value, int joins) {
        return joins < MOST_JOINS
                && originsOf(value).stream()
                        .allMatch(origin -> origin instanceof Source.Text
                                || (origin instanceof Source.Joined joined
                                        && joined.parts().stream().allMatch(part -> isName(part, joins + 1))));
    }

    private Set<String> namesOf(Source value, @Nullable Set<String> given, String who, int joins) {
        Set<String> names = new HashSet<>();
        for (Source origin : originsOf(value)) {
            if (origin instanceof Source.Text constant) {
                names.add(constant.text());
            } else if (origin instanceof Source.Joined joined && joins < MOST_JOINS) {
                List<List<String>> choices = List.of(List.of());
                for (Source part : joined.parts()) {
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
            } else if (origin != GIVEN && !(origin instanceof Source.Member member && isAsGiven(member))) {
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
    private boolean isAsGiven(Source.Member member) {
        Set<Source> seen = new HashSet<>();
        for (List<Source> todo = new ArrayList<>(List.of(member)); !todo.isEmpty(); ) {
            Source next = todo.removeLast();
            if (next instanceof Source.Member inner) {
                originsOf(inner.container()).stream().filter(seen::add).forEach(todo::add);
            } else if (next != GIVEN) {
                return false;
            }
        }
        return changed.stream().flatMap(each -> originsOf(each).stream()).allMatch(origin -> origin == NEW);
    }

    /** Follows a value back through all the places that it may have been in. */
    private Set<Source> originsOf(Source value) {
        return origins.computeIfAbsent(value instanceof Source.Varargs ? COMPUTED : value, start -> {
            Set<Source> seen = new LinkedHashSet<>(List.of(start));
            for (List<Source> todo = new ArrayList<>(seen); !todo.isEmpty(); ) {
                sources.getOrDefault(todo.removeLast(), Set.of()).stream()
                        .filter(seen::add)
                        .forEach(todo::add);
            }
            seen.removeIf(Source.Place.class::isInstance);
            return seen;
        });
    }
}
