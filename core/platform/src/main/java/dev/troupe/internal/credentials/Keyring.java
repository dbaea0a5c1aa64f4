package dev.troupe.internal.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.TroupeException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a credentials file holds at one time. Credentials are replaced in three steps: the new ones are accepted, then they
 * are shown, and then the old ones are dropped. Processes that are one step apart accept each other, so a cluster stays
 * whole if no step begins before all have taken the last.
 *
 * @param accepted the other keys that are let in during a replacement
 * @param replaced the tokens that were shown before, oldest first, by which a process knows that a file continues its own
 */
record Keyring(KeySet shown, @Nullable KeySet accepted, List<String> replaced) {
    /** Format 1 has only the keys that are shown, and states no read-only token. */
    private static final int FORMAT = 2;

    private static final Pattern HEADING =
            Pattern.compile("^# Troupe credentials, format (\\d{1,9})\\b", Pattern.MULTILINE);
    private static final String ACCEPTED = "TROUPE ALSO ACCEPTED";
    private static final String REPLACED = "TROUPE REPLACED";

    /** Beyond these the second oldest is forgotten. */
    private static final int MOST_REPLACED = 100;

    /** Throws a {@link TroupeException} that quotes none of the text. */
    static Keyring parse(String text, String origin) {
        Matcher heading = HEADING.matcher(text);
        if (heading.find() && Integer.parseInt(heading.group(1)) > FORMAT) {
            throw new TroupeException(
                    origin + " has credentials of format " + heading.group(1) + ", from a newer release of Troupe");
        }
        Supplier<TroupeException> partial =
                () -> new TroupeException(origin + " does not hold Troupe's credentials, or not all of them; "
                        + "'troupe credentials export' on a machine of the cluster gives them");
        KeySet accepted = !text.contains(ACCEPTED)
                ? null
                : Pem.read(text, ACCEPTED).stream()
                        .findFirst()
                        .flatMap(block -> KeySet.parse(new String(block, UTF_8)))
                        .orElseThrow(partial);
        return new Keyring(
                KeySet.parse(text).orElseThrow(partial),
                accepted,
                Pem.read(text, REPLACED).stream().map(HexFormat.of()::formatHex).toList());
    }

    /** The keys that are shown come last, so that text which is cut short is not taken for whole. */
    String export() {
        boolean plain = accepted == null && replaced.isEmpty() && shown.statedReadOnly == null;
        StringBuilder text = new StringBuilder("# Troupe credentials, format " + (plain ? 1 : FORMAT)
                + ". Whoever has them can run code on the cluster.\n");
        replaced.forEach(token -> text.append(Pem.write(REPLACED, HexFormat.of().parseHex(token))));
        if (accepted != null) {
            text.append(Pem.write(ACCEPTED, accepted.export().getBytes(UTF_8)));
        }
        return text.append(shown.export()).toString();
    }

    List<KeySet> trusted() {
        return accepted == null ? List.of(shown) : List.of(shown, accepted);
    }

    /** Returns the next step, which begins a replacement if none is under way. */
    Keyring next(Supplier<KeySet> issuer) {
        if (accepted == null) {
            return new Keyring(shown, issuer.get(), replaced);
        } else if (replaced.contains(accepted.bearerToken())) {
            return new Keyring(shown, null, replaced);
        }
        List<String> longer = new ArrayList<>(replaced);
        longer.add(shown.bearerToken());
        if (longer.size() > MOST_REPLACED) {
            longer.remove(1);
        }
        return new Keyring(accepted, shown, List.copyOf(longer));
    }

    /** Returns whether one or more steps lead from the other to this. */
    boolean isAfter(Keyring other) {
        String theirs = other.shown.bearerToken();
        return replaced.contains(theirs) || (shown.bearerToken().equals(theirs) && age() > other.age());
    }

    /** Orders the steps that show the same keys. */
    private int age() {
        return accepted == null ? 1 : replaced.contains(accepted.bearerToken()) ? 0 : 2;
    }
}
