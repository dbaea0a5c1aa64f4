package dev.troupe.internal.tune.store;

import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A space as {@link Header} describes it.
 *
 * @param spelled whether its listed values are as they were typed, which they are not in format 1
 */
record StoredSpace(Fields parameters, boolean spelled) {
    boolean isSameAs(Fields space) {
        return StoredValues.match(parameters.map(), space.map(), spelled);
    }

    /** Returns why a space lacks some point of this one, if it does. */
    Optional<String> whyNotWithin(Fields space) {
        return difference(parameters, space);
    }

    private Optional<String> difference(Fields was, Fields is) {
        for (String name : Stream.concat(was.map().keySet().stream(), is.map().keySet().stream())
                .toList()) {
            if (!was.has(name) || !is.has(name) || !isWithin(was.object(name), is.object(name))) {
                return Optional.of("the parameter " + name + " was " + was.map().getOrDefault(name, "not in it")
                        + ", and is now " + is.map().getOrDefault(name, "left out"));
            }
        }
        // Seeded searchers and grids go by the order, and would try points again.
        return List.copyOf(was.map().keySet()).equals(List.copyOf(is.map().keySet()))
                ? Optional.empty()
                : Optional.of("its parameters were in the order " + was.map().keySet());
    }

    private boolean isWithin(Fields was, Fields is) {
        if (StoredValues.match(was.map(), is.map(), spelled)) {
            return true;
        }
        String kind = kindOf(was);
        List<?> old = was.list(kind);
        List<?> now = is.list(kindOf(is));
        // A constant may become a choice or a grid.
        if (!kind.equals(kindOf(is)) && !(isListed(kind) && isListed(kindOf(is)) && old.size() == 1)) {
            return false;
        } else if (isListed(kind)) {
            return old.stream()
                    .allMatch(value -> now.stream()
                            .anyMatch(each -> StoredValues.match(value, each, spelled)
                                    && difference(branch(was, value), branch(is, each))
                                            .isEmpty()));
        } else if (kind.equals("normal") || old.size() != now.size()) {
            return false;
        }
        BigDecimal lowered = term(old, 0).subtract(term(now, 0));
        return lowered.signum() >= 0
                && term(now, 1).compareTo(term(old, 1)) >= 0
                && (!kind.equals("quantized")
                        || (term(now, 2).compareTo(term(old, 2)) == 0
                                && lowered.remainder(term(now, 2)).signum() == 0));
    }

    private static String kindOf(Fields parameter) {
        return parameter.map().keySet().stream()
                .filter(key -> !key.equals("when"))
                .findFirst()
                .orElse("kind");
    }

    private static boolean isListed(String kind) {
        return kind.equals("choice") || kind.equals("grid");
    }

    private static BigDecimal term(List<?> terms, int index) {
        return new BigDecimal(String.valueOf(terms.get(index)));
    }

    private static Fields branch(Fields parameter, @Nullable Object value) {
        return (parameter.has("when") ? parameter.objects("when") : List.<Fields>of())
                .stream()
                        .filter(each -> Objects.equals(each.map().get("value"), value))
                        .map(each -> each.object("space"))
                        .findFirst()
                        .orElseGet(Fields::new);
    }
}
