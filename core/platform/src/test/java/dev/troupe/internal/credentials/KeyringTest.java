package dev.troupe.internal.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class KeyringTest {
    @TempDir
    Path folder;

    /** Returns new credentials, and then the steps of two replacements. */
    private static List<Credentials> steps() {
        return Stream.iterate(
                        CredentialsFile.fresh(),
                        step -> Credentials.parse(step.nextStep().export(), "a step"))
                .limit(7)
                .toList();
    }

    private static boolean connects(Tls client, Tls server) throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket dialed = new Socket(listener.getInetAddress(), listener.getLocalPort());
                Socket accepted = listener.accept()) {
            Thread greeter = Thread.startVirtualThread(new FutureTask<>(() -> {
                try (accepted;
                        Socket socket = server.secure(accepted, false)) {
                    socket.getOutputStream().write(7);
                    return socket.getInputStream().read();
                }
            }));
            try (Socket socket = client.secure(dialed, true)) {
                return socket.getInputStream().read() == 7;
            } catch (IOException _) {
                return false;
            } finally {
                greeter.join();
            }
        }
    }

    private static List<Boolean> lets(Credentials holder, Credentials caller) throws Exception {
        byte[] message = "message".getBytes(UTF_8);
        return List.of(
                connects(caller.tls(), holder.tls()),
                holder.isToken(caller.token()),
                holder.isBearerToken(caller.bearerToken()),
                holder.isReadOnlyToken(caller.readOnlyToken()),
                holder.isSignature(caller.sign(message), message));
    }

    @Test
    void processesOneStepApartLetEachOtherInAndAfterThreeStepsDoNot() throws Exception {
        List<Credentials> steps = steps();
        for (int i = 0; i + 1 < steps.size(); i++) {
            assertEquals(Collections.nCopies(5, true), lets(steps.get(i), steps.get(i + 1)));
            assertEquals(Collections.nCopies(5, true), lets(steps.get(i + 1), steps.get(i)));
        }
        assertEquals(Collections.nCopies(5, false), lets(steps.get(3), steps.get(0)));
        assertEquals(Collections.nCopies(5, false), lets(steps.get(6), steps.get(3)));
    }

    @Test
    void stepsHaveOneOrderAndOneFirstToken() {
        List<Credentials> steps = steps();
        for (int i = 0; i < steps.size(); i++) {
            assertEquals(i % 3 != 0, steps.get(i).areBeingReplaced());
            assertEquals(steps.getFirst().bearerToken(), steps.get(i).firstToken());
            for (int j = 0; j < steps.size(); j++) {
                assertEquals(i > j, steps.get(i).areAfter(steps.get(j)), i + " after " + j);
            }
        }
    }

    @Test
    void aProcessFollowsItsFileForwardsAndIgnoresAllElse() throws Exception {
        List<Credentials> steps = steps();
        Path file = folder.resolve("file");
        CredentialsFile.write(file, steps.getFirst());
        Credentials node = CredentialsFile.read(file);
        String forWorkers = node.handOver();
        Tls listening = node.tls();
        assertTrue(connects(steps.getFirst().tls(), listening));

        for (String text : List.of(
                "", CredentialsFile.fresh().export(), steps.get(1).export().substring(0, 900))) {
            Files.writeString(file, text);
            assertEquals(steps.getFirst().export(), node.export());
        }
        CredentialsFile.write(file, steps.getLast());

        assertEquals(
                steps.getLast().export(),
                Credentials.takeOver(forWorkers, "its node").export());
        assertFalse(connects(steps.getFirst().tls(), listening));
        assertTrue(connects(steps.getLast().tls(), listening));
        CredentialsFile.write(file, steps.getFirst());
        assertEquals(steps.getLast().export(), node.export());
    }

    @Test
    void aFileOnlyAdvancesAndKeepsItsModeAndItsLinks() throws IOException {
        List<Credentials> steps = steps();
        Path file = Files.writeString(folder.resolve("file"), steps.get(1).export());
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r-----"));
        Path link = Files.createSymbolicLink(folder.resolve("link"), file);

        for (Credentials step :
                List.of(steps.get(2), steps.get(0), CredentialsFile.fresh().nextStep())) {
            CredentialsFile.advance(link, step);
            assertEquals(steps.get(2).export(), Files.readString(file));
        }
        assertEquals("rw-r-----", PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
    }
}
