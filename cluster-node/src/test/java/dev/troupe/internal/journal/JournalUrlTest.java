package dev.troupe.internal.journal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.TroupeException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class JournalUrlTest {
    @Test
    void passwordsAreTakenOutAndAllElseStays() {
        JournalUrl url = JournalUrl.parse("jdbc:postgresql://db/x?password=a%26b&user=me@site&sslpassword=c&ssl");

        assertEquals("jdbc:postgresql://db/x?user=me@site&ssl", url.toString());
        assertEquals(Map.of("password", "a&b", "sslpassword", "c"), url.secrets());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:postgresql://me:hush@db/x",
                "postgres://db/x?password=hush",
                "jdbc:postgresql://db/x&password=hush",
                "jdbc:postgresql://db/x?user=me;Password=hush",
                "jdbc:postgresql://db/x?password=%hush"
            })
    void aPasswordThatCannotBeTakenOutIsRefusedUnquoted(String url) {
        var refusal = assertThrows(TroupeException.class, () -> JournalUrl.parse(url));

        assertTrue(refusal.getMessage().contains("TROUPE_JOURNAL_PASSWORD"));
        assertFalse(refusal.getMessage().contains("hush"));
        assertNull(refusal.getCause());
    }
}
