package camelkit.servers;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;

/**
 * A server in the server process. Its class is public, and has a public constructor with no parameters.
 *
 * <p>Each public method that takes one {@code JsonObject}, and returns a {@code JsonObject} or nothing, is an operation
 * that a fixture can call through {@code camelkit.spi.ServerClient}. Operations run concurrently and may block.
 */
public interface TestServer {
    String LOOPBACK = "127.0.0.1";

    /**
     * Starts the server on a free port of {@link #LOOPBACK}, and returns when it accepts connections.
     *
     * @param dataDirectory an empty directory, which is deleted when the process exits
     */
    void start(Path dataDirectory) throws Exception;

    /** Stops the server's child processes. Called when the process exits, also if {@link #start} has not returned. */
    default void stop() throws Exception {}

    /** Returns a port of {@link #LOOPBACK} that is free now, for a server that cannot bind port 0. */
    static int findFreePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getByName(LOOPBACK))) {
            return socket.getLocalPort();
        }
    }
}
