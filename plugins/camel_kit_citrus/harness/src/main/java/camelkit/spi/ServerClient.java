package camelkit.spi;

import camelkit.core.HarnessConfig;
import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonObject;

/**
 * Calls the operations of one server in the server process, which starts on first use. Thread-safe.
 *
 * <p>A client stays with one process, so a test never continues on a restarted server that has lost its data.
 */
public final class ServerClient {
    private final String serverName;
    private ServerChannel channel;
    private volatile boolean hasStarted;

    /** Creates a client for the {@code ServerDescriptor} named {@code serverName}, and starts nothing. */
    public ServerClient(String serverName) {
        this.serverName = serverName;
    }

    /** Starts the server on another thread and returns at once. A failure is reported by the next {@link #call}. */
    public void startInBackground() {
        Thread thread = new Thread(
                () -> {
                    try {
                        sendRequest("", Json.object());
                    } catch (RuntimeException failure) {
                        // The next call repeats the start, and throws.
                    }
                },
                "camel-kit-server-start");
        thread.setDaemon(true);
        thread.start();
    }

    /** Returns whether a {@link #call} has succeeded, so that the server may hold resources of this test. */
    public boolean hasStarted() {
        return hasStarted;
    }

    public JsonObject call(String operation) {
        return call(operation, Json.object());
    }

    /**
     * Waits until the server has started, and returns the result of {@code operation}; an empty object if it has none.
     *
     * @throws FixtureUnavailableException if the server cannot start, or its process has ended
     * @throws IllegalStateException if the operation throws
     */
    public JsonObject call(String operation, JsonObject arguments) {
        JsonObject result = sendRequest(operation, arguments);
        hasStarted = true;
        return result;
    }

    private JsonObject sendRequest(String operation, JsonObject arguments) {
        JsonObject response = getChannel()
                .sendRequest(Json.object()
                        .add("server", serverName)
                        .add("operation", operation)
                        .add("arguments", arguments));
        if (response.get("startError") != null) {
            throw new FixtureUnavailableException(
                    "the " + serverName + " test server did not start: " + response.getString("startError", ""));
        }
        if (response.get("error") != null) {
            throw new IllegalStateException(
                    operation + " failed in the " + serverName + " test server: " + response.getString("error", ""));
        }
        return response.get("result").asObject();
    }

    private synchronized ServerChannel getChannel() {
        if (channel == null) {
            HarnessConfig config = new HarnessConfig();
            if (!ServerProcess.getServerClasses(config).containsKey(serverName)) {
                throw new IllegalArgumentException("No fixture of this design declares the server " + serverName);
            }
            channel = ServerProcess.getChannel(config);
        }
        return channel;
    }
}
