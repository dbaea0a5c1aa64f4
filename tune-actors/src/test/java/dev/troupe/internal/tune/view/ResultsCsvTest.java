package dev.troupe.internal.tune.view;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.tune.view.Overview.State;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResultsCsvTest {
    @TempDir
    Path temp;

    @Test
    void eachTrialHasARow() throws IOException {
        Overview overview = Samples.of(
                Samples.row("t1", State.COMPLETED, 1, -2),
                Samples.row("t2", State.FAILED),
                Samples.row("t3", State.STOPPED, Double.NaN));

        assertEquals("""
                trial_id,status,iterations,failures,loss,config/x,error
                t1,COMPLETED,2,0,-2.0,-1.5,
                t2,FAILED,0,1,,-1.5,it broke
                t3,STOPPED,1,0,nan,-1.5,
                """, csv(overview));
    }

    @Test
    void formulasAreDisarmedButTextThatIsANumberIsNot() throws IOException {
        for (String formula : List.of("=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t=A1")) {
            String csv = csv(Samples.saying(formula));
            assertTrue(csv.contains("failures,'" + formula + ",config/"), csv);
            assertTrue(csv.endsWith(",'" + formula + ",'" + formula.strip() + "\n"), csv);
        }
        assertTrue(csv(Samples.saying("-1e-5")).endsWith(",-1e-5,-1e-5\n"));
    }

    private String csv(Overview overview) throws IOException {
        ResultsCsv.write(temp.resolve("results.csv"), overview);
        return Files.readString(temp.resolve("results.csv"));
    }
}
