package dev.troupe.internal.journal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.TroupeException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A PostgreSQL URL with its passwords taken out, since the driver and the pool quote URLs in their logs and errors. No
 * refusal here quotes it.
 */
record JournalUrl(String harmless, Map<String, String> secrets) {
    private static final String FORM = "the journal URL must look like jdbc:postgresql://HOST:PORT/DATABASE?user=NAME,"
            + " with the password in TROUPE_JOURNAL_PASSWORD";

    static JournalUrl parse(String url) {
        String[] halves = url.split("\\?", 2);
        Map<String, String> secrets = new HashMap<>();
        List<String> kept = new ArrayList<>();
        for (String parameter : halves.length == 2 ? halves[1].split("&", -1) : new String[0]) {
            String[] pair = parameter.split("=", 2);
            if (pair.length == 2 && List.of("password", "sslpassword").contains(pair[0])) {
                secrets.put(pair[0], decode(pair[1]));
            } else {
                kept.add(parameter);
            }
        }
        String harmless = halves[0] + (kept.isEmpty() ? "" : "?" + String.join("&", kept));
        if (!url.startsWith("jdbc:postgresql:")
                || halves[0].contains("@")
                || harmless.toLowerCase(Locale.ROOT).contains("password=")) {
            throw new TroupeException(FORM);
        }
        return new JournalUrl(harmless, secrets);
    }

    private static String decode(String value) {
        try {
            return URLDecoder.decode(value, UTF_8);
        } catch (IllegalArgumentException _) {
            throw new TroupeException(FORM);
        }
    }

    @Override
    public String toString() {
        return harmless;
    }
}
