package dev.troupe.internal.wire;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class JvmProfileTest {
    @Test
    void whatOutlivesASubmittedJobHasNeitherItsFolderNorTheNodes() {
        JvmProfile plain = JvmProfile.SHARED.withJvmOptions(List.of(JvmProfile.folder("/jobs/1")));
        JvmProfile submitted = plain.withJvmOptions(List.of(JvmProfile.SHIPPED_FOLDER));

        assertEquals(plain, plain.lasting());
        assertEquals(Optional.of("/troupe-submitted-jobs"), submitted.lasting().folder());
        assertEquals(submitted.lasting(), plain.inheritingFrom(submitted));
    }
}
