package dev.troupe.internal.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import org.junit.jupiter.api.Test;

class HeadAddressTest {
    /** Set aside for documentation, so that no machine has it. Nothing is sent there. */
    private static final String FOREIGN = "203.0.113.9";

    private static HeadAddress choose(String host, String advertised) {
        return HeadAddress.choose(host, advertised, () -> "127.0.0.7");
    }

    @Test
    void whatIsLeftOutFollowsFromWhatIsGiven() {
        assertEquals(new HeadAddress("127.0.0.7", "127.0.0.7"), choose(null, null));
        assertEquals(new HeadAddress("127.0.0.2", "127.0.0.2"), choose("127.0.0.2", null));
        assertEquals(new HeadAddress("127.0.0.2", "127.0.0.2"), choose(null, "127.0.0.2"));
        assertEquals(new HeadAddress("0.0.0.0", "127.0.0.7"), choose("0.0.0.0", null));
        assertEquals(new HeadAddress("0.0.0.0", FOREIGN), choose(null, FOREIGN));
        assertEquals(new HeadAddress("127.0.0.2", FOREIGN), choose("127.0.0.2", FOREIGN));
    }

    @Test
    void anotherMachinesAddressIsRefusedToListenOn() {
        String message = assertThrows(CommandException.class, () -> choose(FOREIGN, null))
                .getMessage();
        assertTrue(message.contains("--advertise-host"), message);
    }

    @Test
    void thisMachinesAddressIsOneOfItsOwn() {
        assertTrue(HeadAddress.isOwn(InetAddress.ofLiteral(HeadAddress.ofThisMachine())));
    }
}
