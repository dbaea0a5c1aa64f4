package dev.troupe.internal.watch;

import static dev.troupe.internal.watch.StoppedThread.WORKING_FOLDER;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.troupe.internal.watch.Trace.Use;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Works out which servers a program runs, and which it asks. */
final class SocketCalls {
    private static final int UNIX = 1;
    private static final int INET = 2;
    private static final int INET6 = 10;
    private static final int MOST_ADDRESS_BYTES = 128;

    /** These give the names of users and machines, or take a log. */
    private static final Pattern NAME_SERVICE =
            Pattern.compile("/(dev/log|run/(nscd|systemd/(userdb|resolve|journal))/.*|var/lib/sss/.*)");

    /** An MPI library looks for GPUs behind each display, by a socket and then by a port. */
    private static final Pattern X_DISPLAY = Pattern.compile("@?(/tmp/\\.X11-unix/X(\\d{1,3}))");

    private static final int X_PORT = 6000;

    private final UseRecorder recorder;

    SocketCalls(UseRecorder recorder) {
        this.recorder = recorder;
    }

    private static byte[] addressAt(StoppedThread thread, long address, long size) {
        return thread.read(address, Math.clamp(size, 0, MOST_ADDRESS_BYTES));
    }

    private static int familyOf(byte[] address) {
        return address.length > Short.BYTES
                ? ByteBuffer.wrap(address).order(ByteOrder.nativeOrder()).getShort()
                : 0;
    }

    private static int portOf(byte[] address) {
        boolean has = familyOf(address) == INET || familyOf(address) == INET6;
        return has ? Short.toUnsignedInt(ByteBuffer.wrap(address).getShort(Short.BYTES)) : 0;
    }

    /** Returns null if the socket's name is not a file's. */
    private @Nullable Path socketFile(StoppedThread thread, byte[] address) throws IOException {
        byte[] name = Arrays.copyOfRange(address, 2, 2 + StoppedThread.lengthOfText(address, 2));
        Path path = name.length == 0 ? null : thread.absolute(WORKING_FOLDER, name);
        return path == null ? null : recorder.resolve(thread.id(), path, Use.LOOK);
    }

    private static String nameOf(byte[] address, @Nullable Path file) {
        return file != null
                ? file.toString()
                : "@" + new String(address, 2, address.length - 2, ISO_8859_1).replace("\0", "");
    }

    /** Returns the file that the call is about to make, if there is one. */
    @Nullable
    Path bind(StoppedThread thread, long at, long size) throws IOException {
        byte[] address = addressAt(thread, at, size);
        if (familyOf(address) != UNIX) {
            return null;
        }
        Path file = socketFile(thread, address);
        recorder.serves(nameOf(address, file));
        return file;
    }

    void listen(byte[] address) {
        if (portOf(address) != 0) {
            recorder.serves(Trace.port(portOf(address)));
        }
    }

    void connect(StoppedThread thread, long at, long size) throws IOException {
        byte[] address = addressAt(thread, at, size);
        if (familyOf(address) == UNIX) {
            Path file = socketFile(thread, address);
            String name = nameOf(address, file);
            if (NAME_SERVICE.matcher(name).matches()) {
                return;
            }
            Matcher display = X_DISPLAY.matcher(name);
            if (display.matches() && !Files.exists(Path.of(display.group(1)))) {
                recorder.note(Path.of(display.group(1)), Use.LOOK);
                recorder.serves(Trace.port(X_PORT + Integer.parseInt(display.group(2))));
            } else if (file == null || Files.exists(file)) {
                recorder.asks(name, name);
            } else {
                recorder.note(file, Use.LOOK);
            }
        } else if (portOf(address) != 0) {
            byte[] host =
                    familyOf(address) == INET ? Arrays.copyOfRange(address, 4, 8) : Arrays.copyOfRange(address, 8, 24);
            String port = Trace.port(portOf(address));
            recorder.asks(port, port + " of " + InetAddress.getByAddress(host).getHostAddress());
        }
    }
}
