package dev.troupe.internal.spawn;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThisProgramTest {
    @ParameterizedTest
    @CsvSource(delimiter = '#', textBlock = """
            map --env KEY=s3=cret true     # map --env KEY=... true
            map --env=KEY=secret --env A b # map --env=KEY=... --env A b
            exec -x KEY=secret -xB=c run   # exec -x KEY=... -xB=... run
            exec -genv KEY secret run      # exec -genv KEY ... run
            exec -env KEY secret run n=1   # exec -env KEY ... run n=1
            """)
    void aListedCommandHasNoVariablesValue(String typed, String listed) {
        assertEquals(listed, ThisProgram.shown(List.of(typed.split(" ", -1))));
    }
}
