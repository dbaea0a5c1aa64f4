package dev.troupe.internal.grpc;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import javax.net.SocketFactory;

/** Makes a channel's sockets, and closes them. gRPC would leave one that is in a handshake with a silent peer. */
final class Sockets extends SocketFactory implements AutoCloseable {
    private final List<Socket> made = new ArrayList<>();
    private boolean closed;

    private Socket connected(InetSocketAddress address) throws IOException {
        Socket socket = new Socket(java.net.Proxy.NO_PROXY);
        synchronized (this) {
            made.add(socket);
            if (closed) {
                close();
            }
        }
        socket.connect(address);
        return socket;
    }

    @Override
    public Socket createSocket(String host, int port) throws IOException {
        return connected(new InetSocketAddress(host, port));
    }

    @Override
    public Socket createSocket(InetAddress host, int port) throws IOException {
        return connected(new InetSocketAddress(host, port));
    }

    @Override
    public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
        throw new UnsupportedOperationException("gRPC does not choose its own end");
    }

    @Override
    public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
        throw new UnsupportedOperationException("gRPC does not choose its own end");
    }

    @Override
    public synchronized void close() {
        closed = true;
        for (Socket socket : made) {
            try {
                socket.close();
            } catch (IOException _) {
                // The descriptor is released even so.
            }
        }
        made.clear();
    }
}
