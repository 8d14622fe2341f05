package camelkit.adapters;

import camelkit.core.CamelInternals;
import camelkit.core.ReflectionUtils;
import camelkit.core.Unchecked;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.security.CodeSource;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.ExtendedStartupListener;
import org.apache.camel.main.BaseMainSupport;
import org.apache.camel.main.MainListenerSupport;
import org.apache.camel.spi.CamelContextTracker;
import org.apache.camel.support.LifecycleStrategySupport;
import org.apache.camel.support.PluginHelper;

/**
 * Runs the application's own {@code main} method on a thread, and blocks that thread as soon as Camel has started. The
 * rest of the method never runs: it may send messages of its own, stop Camel or exit the JVM.
 */
final class MainClassRunner extends CamelContextTracker {
    private static final long START_TIMEOUT_SECONDS = 120;

    /** Ends the main thread. It is no {@link Exception}, which the method may answer with {@code System.exit}. */
    private static final class MainThreadExit extends Error {}

    private final Map<String, String> properties;
    private final Consumer<CamelContext> instrument;
    private final Map<String, String> replacedSystemProperties = new HashMap<>();
    private final CompletableFuture<Void> startup = new CompletableFuture<>();
    private final CompletableFuture<Void> shutdown = new CompletableFuture<>();
    private volatile CamelContext camelContext;
    private volatile BaseMainSupport main;
    private Thread mainThread;

    MainClassRunner(Map<String, String> properties, Consumer<CamelContext> instrument) {
        this.properties = properties;
        this.instrument = instrument;
    }

    /** Calls {@code main} of {@code className} with {@code arguments}, and returns the context that it has started. */
    CamelContext start(String className, List<String> arguments) throws Exception {
        // For what the application reads without Camel, such as Spring's placeholders.
        properties.forEach((key, value) -> replacedSystemProperties.put(key, System.setProperty(key, value)));
        ClassLoader loader = selectClassLoader(className);
        mainThread = new Thread(() -> runMain(className, arguments), "camel-kit-main");
        mainThread.setContextClassLoader(loader);
        mainThread.setDaemon(true);
        open();
        try {
            mainThread.start();
            awaitStartup(className);
        } finally {
            close();
        }
        return camelContext;
    }

    private void awaitStartup(String className) throws Exception {
        long deadlineNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(START_TIMEOUT_SECONDS);
        while (!startup.isDone()) {
            Thread.State state = mainThread.getState();
            boolean isIdle = state != Thread.State.RUNNABLE && state != Thread.State.BLOCKED;
            if (isIdle && isStartedWithoutMain()) {
                break;
            }
            if (!startup.isDone() && (state == Thread.State.TERMINATED || System.nanoTime() > deadlineNanos)) {
                throw new IllegalStateException("The method main of " + className + " did not start Camel"
                        + (mainThread.isAlive() ? " within " + START_TIMEOUT_SECONDS + " s" : ""));
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
        if (startup.isDone()) {
            startup.get();
        }
    }

    /** Returns whether {@code main} has started an empty context, to which it may since have added routes. */
    private boolean isStartedWithoutMain() {
        return camelContext != null
                && camelContext.isStarted()
                && Arrays.stream(mainThread.getStackTrace())
                        .noneMatch(frame -> frame.getClassName().matches("org\\.apache\\.camel\\.(impl|main)\\..*"));
    }

    private void runMain(String className, List<String> arguments) {
        try {
            Class<?> type = ReflectionUtils.loadClass(className);
            Method method = Stream.concat(Arrays.stream(type.getDeclaredMethods()), Arrays.stream(type.getMethods()))
                    .filter(candidate -> candidate.getName().equals("main") && candidate.getParameterCount() < 2)
                    .max(Comparator.comparing(Method::getParameterCount))
                    .orElseThrow(() -> new IllegalStateException("The class " + className + " has no method main"));
            method.setAccessible(true);
            method.invoke(
                    Modifier.isStatic(method.getModifiers()) ? null : ReflectionUtils.newInstance(type),
                    method.getParameterCount() == 0 ? new Object[0] : new Object[] {arguments.toArray(String[]::new)});
        } catch (Throwable failure) {
            startup.completeExceptionally(failure instanceof InvocationTargetException ? failure.getCause() : failure);
        }
    }

    /** A Main or a context in a static field starts only once, so such a class is loaded anew for each start. */
    private static ClassLoader selectClassLoader(String className) throws ClassNotFoundException {
        ClassLoader parent = Thread.currentThread().getContextClassLoader();
        Class<?> type = Class.forName(className, false, parent);
        boolean hasStaticInstance = !className.startsWith("org.apache.camel.spring.")
                && Arrays.stream(type.getDeclaredFields())
                        .anyMatch(field -> Modifier.isStatic(field.getModifiers())
                                && (BaseMainSupport.class.isAssignableFrom(field.getType())
                                        || CamelContext.class.isAssignableFrom(field.getType())));
        if (!hasStaticInstance) {
            return parent;
        }
        return new URLClassLoader(new URL[] {getCodeLocation(type)}, parent) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                synchronized (getClassLoadingLock(name)) {
                    if (findResource(name.replace('.', '/') + ".class") == null) {
                        return super.loadClass(name, resolve);
                    }
                    Class<?> loaded = findLoadedClass(name);
                    return loaded == null ? findClass(name) : loaded;
                }
            }
        };
    }

    private static URL getCodeLocation(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        return source == null ? null : source.getLocation();
    }

    @Override
    public void contextCreated(CamelContext created) {
        try {
            if (camelContext != null) {
                throw new IllegalStateException("The application has more than one Camel context");
            }
            camelContext = created;
            instrumentContext();
        } catch (RuntimeException failure) {
            // Camel would ignore an exception, and the routes would connect to the real systems.
            startup.completeExceptionally(failure);
            throw new MainThreadExit();
        }
    }

    private void instrumentContext() {
        if (camelContext.getApplicationContextClassLoader() == null) {
            camelContext.setApplicationContextClassLoader(Thread.currentThread().getContextClassLoader());
        }
        // A build has the project's test classes in the packages that the application scans.
        String testClasses = Objects.toString(getCodeLocation(MainClassRunner.class));
        PluginHelper.getPackageScanClassResolver(camelContext)
                .addFilter(type -> !testClasses.equals(Objects.toString(getCodeLocation(type))));
        overrideProperties();
        instrument.accept(camelContext);
        if (isCalledByMain()) {
            camelContext.getRegistry().bind("camelKitMainListener", new MainListenerSupport() {
                @Override
                public void afterConfigure(BaseMainSupport configured) {
                    main = configured;
                }
            });
        }
        camelContext.addLifecycleStrategy(new LifecycleStrategySupport() {
            @Override
            public void onContextStarted(CamelContext started) {
                CamelInternals.appendStartupListener(started, new ExtendedStartupListener() {
                    @Override
                    public void onCamelContextStarted(CamelContext ignored, boolean isStarted) {}

                    @Override
                    public void onCamelContextFullyStarted(CamelContext ignored, boolean isStarted) {
                        blockMainThread();
                    }
                });
            }
        });
    }

    private void overrideProperties() {
        Properties overrides = new Properties();
        if (ReflectionUtils.getIfPresent(camelContext.getPropertiesComponent(), "getOverrideProperties")
                instanceof Properties applicationOverrides) {
            overrides.putAll(applicationOverrides);
        }
        overrides.putAll(properties);
        camelContext.getPropertiesComponent().setOverrideProperties(overrides);
    }

    private static boolean isCalledByMain() {
        return Arrays.stream(Thread.currentThread().getStackTrace())
                .anyMatch(frame -> frame.getMethodName().equals("postProcessCamelContext"));
    }

    private void blockMainThread() {
        StackTraceElement[] stack = Thread.currentThread().getStackTrace();
        boolean isInMainRun = Arrays.stream(stack)
                .anyMatch(frame -> frame.getClassName().equals("org.apache.camel.main.MainSupport")
                        && frame.getMethodName().equals("run"));
        if (startup.isDone() || !isInMainRun && camelContext.getRoutes().isEmpty()) {
            return;
        }
        if (isInMainRun && main != null) {
            List.copyOf(main.getMainListeners()).forEach(listener -> listener.afterStart(main));
        }
        boolean mayExit = Arrays.stream(stack).anyMatch(MainClassRunner::mayExitOnError);
        startup.complete(null);
        (mayExit ? new CompletableFuture<Void>() : shutdown).join();
        throw new MainThreadExit();
    }

    /** Returns whether the class of {@code frame} may exit the JVM from a {@code finally} or a catch of any error. */
    private static boolean mayExitOnError(StackTraceElement frame) {
        if (frame.getClassName()
                .matches(
                        "(java|jdk|camelkit|org\\.springframework|org\\.apache\\.camel\\.(main|impl|support|spring))\\..*")) {
            return false;
        }
        String resource = frame.getClassName().replace('.', '/') + ".class";
        return Unchecked.call(() -> {
            try (InputStream input =
                    Thread.currentThread().getContextClassLoader().getResourceAsStream(resource)) {
                String constants = input == null ? "" : new String(input.readAllBytes(), StandardCharsets.ISO_8859_1);
                return constants.contains("java/lang/Throwable") && constants.matches("(?s).*\4(exit|halt).*");
            }
        });
    }

    /** Stops Camel, ends the main thread unless that could exit the JVM, and restores the system properties. */
    void stop() throws InterruptedException {
        try {
            if (camelContext != null) {
                camelContext.stop();
            }
        } finally {
            shutdown.complete(null);
            if (mainThread != null) {
                if (!startup.isDone()) {
                    mainThread.interrupt();
                }
                mainThread.join(1000);
            }
            if (main != null) {
                CamelInternals.detachShutdownHook(main);
            }
            replacedSystemProperties.forEach(
                    (key, value) -> System.getProperties().compute(key, (name, current) -> value));
        }
    }
}
