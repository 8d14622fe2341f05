package camelkit.process;

import camelkit.spi.RuntimeAdapter;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.CamelContextTracker;

/** The adapter for an application that starts itself. It instruments the Camel context that the application creates. */
public final class AttachedAdapter extends CamelContextTracker implements RuntimeAdapter {
    private final CompletableFuture<Consumer<CamelContext>> instrumentation = new CompletableFuture<>();
    private final CompletableFuture<CamelContext> createdContext = new CompletableFuture<>();
    private Consumer<CamelContext> extraInstrumentation;

    private AttachedAdapter() {}

    /** Called by the {@link HarnessAgent} before the application creates its Camel context. */
    public static void attach(ClassLoader harnessLoader) {
        AttachedAdapter adapter = new AttachedAdapter();
        adapter.open();
        Thread thread = new Thread(() -> TaskExecutor.executeTask(adapter), "camel-kit-task");
        thread.setContextClassLoader(harnessLoader);
        thread.setDaemon(true);
        thread.start();
    }

    /** Sets what is applied to the context after the harness's own instrumentation. */
    void setExtraInstrumentation(Consumer<CamelContext> instrument) {
        extraInstrumentation = instrument;
    }

    /** Blocks the application's thread until the fixtures are open. */
    @Override
    public void contextCreated(CamelContext camelContext) {
        try {
            if (createdContext.isDone()) {
                throw new IllegalStateException("The application has more than one Camel context");
            }
            instrumentation.join().accept(camelContext);
            createdContext.complete(camelContext);
        } catch (Throwable failure) {
            // Camel would ignore the failure, and the routes would connect to the real systems.
            failure.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }

    /** The test's JVM has passed the route files and the properties as system properties. */
    @Override
    public CamelContext start(
            List<String> routeFiles, Map<String, String> properties, Consumer<CamelContext> instrument) {
        instrumentation.complete(instrument.andThen(extraInstrumentation));
        CamelContext camelContext = createdContext.join();
        while (!camelContext.isStarted()) { // if it fails to start, the process exits
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(5));
        }
        return camelContext;
    }

    @Override
    public void stop() {
        throw new UnsupportedOperationException("Only a signal stops a packaged application");
    }
}
