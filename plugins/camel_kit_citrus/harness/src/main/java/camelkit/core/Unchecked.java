package camelkit.core;

import java.util.concurrent.Callable;

/** Runs code that throws checked exceptions, and wraps those in an {@link IllegalStateException}. */
public final class Unchecked {
    private Unchecked() {}

    /** A {@link Runnable} that may throw a checked exception. */
    public interface Action {
        void run() throws Exception;
    }

    public static <T> T call(Callable<T> action) {
        try {
            return action.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException(e.toString(), e);
        }
    }

    public static void run(Action action) {
        call(() -> {
            action.run();
            return null;
        });
    }
}
