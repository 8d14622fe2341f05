package camelkit.time;

/** Camel did not become idle within the limits on time, steps, retries and messages. */
public final class IdleTimeoutException extends RuntimeException {
    IdleTimeoutException(String message) {
        super(message);
    }
}
