package camelkit.spi;

import camelkit.core.HarnessConfig;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Supplier;

/** Connections to the control port of one server process. They are reused, because idle detection polls. */
final class ServerChannel {
    private static final int RESPONSE_TIMEOUT_MILLIS = 120_000;

    private record Connection(Socket socket, BufferedReader lines) {}

    final int port;
    final String token;
    private final Supplier<String> processOutput;
    private final Deque<Connection> idleConnections = new ConcurrentLinkedDeque<>();
    private volatile boolean hasFailed;

    ServerChannel(int port, String token, Supplier<String> processOutput) {
        this.port = port;
        this.token = token;
        this.processOutput = processOutput;
    }

    /** Returns whether a request got no response, in which case the process has ended or hangs. */
    boolean hasFailed() {
        return hasFailed;
    }

    JsonObject sendRequest(JsonObject request) {
        Connection connection = idleConnections.poll();
        Socket socket = connection == null ? new Socket(Proxy.NO_PROXY) : connection.socket();
        try {
            if (connection == null) {
                connection = openConnection(socket);
            }
            socket.getOutputStream().write((request + "\n").getBytes(StandardCharsets.UTF_8));
            String response = connection.lines().readLine();
            if (response == null) {
                throw new EOFException("the connection was closed");
            }
            idleConnections.push(connection);
            return Json.parse(response).asObject();
        } catch (IOException failure) {
            hasFailed = true;
            closeSocket(socket);
            throw new FixtureUnavailableException(
                    "the test servers' process did not respond: " + failure.getMessage() + processOutput.get());
        }
    }

    void close() {
        idleConnections.forEach(connection -> closeSocket(connection.socket()));
    }

    private Connection openConnection(Socket socket) throws IOException {
        socket.connect(new InetSocketAddress(HarnessConfig.LOOPBACK, port), RESPONSE_TIMEOUT_MILLIS);
        socket.setSoTimeout(RESPONSE_TIMEOUT_MILLIS);
        socket.setTcpNoDelay(true);
        socket.getOutputStream().write(token.getBytes(StandardCharsets.UTF_8));
        return new Connection(
                socket, new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8)));
    }

    private static void closeSocket(Socket socket) {
        try {
            socket.close();
        } catch (IOException alreadyBroken) {
            // There is nothing left to release.
        }
    }
}
