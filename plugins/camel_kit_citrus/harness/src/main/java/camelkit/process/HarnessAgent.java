package camelkit.process;

import java.io.File;
import java.io.IOException;
import java.io.Reader;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.Properties;

/**
 * The Java agent of a packaged application. It changes no class: it finds the class loader that has Camel, and loads the
 * harness below it. The agent's jar has only this class file, so it must use no other class of the harness.
 */
public final class HarnessAgent implements ClassFileTransformer {
    static final String CLASS_PATH_PROPERTY = "camelkit.process.classPath";

    private static final String CAMEL_CONTEXT_CLASS = "org/apache/camel/impl/engine/AbstractCamelContext";
    private static final int SIGTERM_EXIT_CODE = 143;

    private final Instrumentation instrumentation;

    private HarnessAgent(Instrumentation instrumentation) {
        this.instrumentation = instrumentation;
    }

    /** @param propertiesFile the system properties to set, which may hold passwords */
    public static void premain(String propertiesFile, Instrumentation instrumentation) throws IOException {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(Path.of(propertiesFile))) {
            properties.load(reader);
        }
        System.getProperties().putAll(properties);
        Thread watcher = new Thread(HarnessAgent::watchStandardInput, "camel-kit-parent");
        watcher.setDaemon(true);
        watcher.start();
        instrumentation.addTransformer(new HarnessAgent(instrumentation));
    }

    /** Halts when the test's JVM has ended. A byte from it starts the shutdown that SIGTERM starts on other systems. */
    private static void watchStandardInput() {
        try {
            while (System.in.read() >= 0) {
                new Thread(() -> System.exit(SIGTERM_EXIT_CODE)).start();
            }
        } catch (IOException brokenPipe) {
            // The test's JVM has ended.
        }
        Runtime.getRuntime().halt(1);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> type, ProtectionDomain domain, byte[] content) {
        if (CAMEL_CONTEXT_CLASS.equals(name) && instrumentation.removeTransformer(this)) {
            try {
                attachHarness(loader);
            } catch (Throwable failure) {
                // Without the harness, the routes would connect to the real systems.
                failure.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        }
        return null;
    }

    private static void attachHarness(ClassLoader applicationLoader) throws Exception {
        String[] entries = System.getProperty(CLASS_PATH_PROPERTY).split(File.pathSeparator);
        URL[] urls = new URL[entries.length];
        for (int index = 0; index < entries.length; index++) {
            urls[index] = Path.of(entries[index]).toUri().toURL();
        }
        ClassLoader harnessLoader = new URLClassLoader(urls, applicationLoader);
        harnessLoader
                .loadClass("camelkit.process.AttachedAdapter")
                .getMethod("attach", ClassLoader.class)
                .invoke(null, harnessLoader);
    }
}
