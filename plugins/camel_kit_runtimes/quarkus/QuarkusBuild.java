package camelkit.adapters;

import camelkit.core.HarnessConfig;
import camelkit.core.ReflectionUtils;
import io.quarkus.bootstrap.app.AdditionalDependency;
import io.quarkus.bootstrap.app.AugmentAction;
import io.quarkus.bootstrap.app.CuratedApplication;
import io.quarkus.bootstrap.app.QuarkusBootstrap;
import io.quarkus.bootstrap.app.StartupAction;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * Builds the project's Quarkus application. Under Maven it is built once, from {@code target}. In the JVM daemon it is
 * built from the class path of the request, and again whenever a class or a resource on that path has changed. The
 * content of a YAML route is an exception, because Camel reads it at each start.
 */
final class QuarkusBuild {
    /** The name of the class loader that the JVM daemon creates for each request. */
    private static final String DAEMON_LOADER = "project";

    private static final Path PROJECT = HarnessConfig.getProjectDirectory();
    private static final Path TARGET = PROJECT.resolve("target");
    private static final Path TEST_RESOURCES = PROJECT.resolve("src/test/resources");
    /** Outside the project, which each request rewrites. The harness recognises a resource's file by this path. */
    private static final Path DAEMON_CLASSES = Path.of(System.getProperty("java.io.tmpdir"), "quarkus/target/classes");

    private static final String YAML_ROUTE_SUFFIX = ".camel.yaml";
    /** The extensions that compile the routes' expressions during the build, such as csimple, depend on this one. */
    private static final String EXPRESSION_EXTRACTOR_ARTIFACT = "camel-quarkus-support-language";

    private static CuratedApplication application;
    private static List<Map<String, ByteBuffer>> currentFiles;

    private QuarkusBuild() {}

    /** Builds the application unless the latest build had the same inputs, and returns the loader of its libraries. */
    static synchronized ClassLoader buildIfChanged() throws Exception {
        List<Path> classPath = listDaemonClassPath();
        List<Map<String, ByteBuffer>> files = classPath.isEmpty() ? List.of() : readProjectFiles(classPath);
        if (!files.equals(currentFiles)) {
            boolean needsBuild =
                    currentFiles == null || !selectBuildInputs(files).equals(selectBuildInputs(currentFiles));
            currentFiles = null;
            Files.createDirectories(TARGET.resolve("classes")); // Quarkus resolves the project's artifact to it
            if (!classPath.isEmpty()) {
                writeDaemonClasses(files.get(0));
            }
            if (application == null) {
                application = (classPath.isEmpty() ? configureForMaven() : configureForDaemon())
                        .build()
                        .bootstrap();
                application.setEligibleForReuse(true);
            }
            if (needsBuild) {
                runAugmentation();
            }
            currentFiles = files;
        }
        return application.getBaseRuntimeClassLoader();
    }

    /** Returns {@code files} without the content of the YAML routes, unless an extension reads it during the build. */
    private static List<Map<String, ByteBuffer>> selectBuildInputs(List<Map<String, ByteBuffer>> files) {
        if (System.getProperty("java.class.path").contains(EXPRESSION_EXTRACTOR_ARTIFACT)) {
            return files;
        }
        Map<String, ByteBuffer> applicationFiles = new HashMap<>(files.get(0));
        applicationFiles.replaceAll(
                (name, content) -> name.endsWith(YAML_ROUTE_SUFFIX) ? ByteBuffer.allocate(0) : content);
        return List.of(applicationFiles, files.get(1));
    }

    private static QuarkusBootstrap.Builder configureBootstrap(Path applicationRoot, Path harnessRoot) {
        Properties buildProperties = new Properties();
        buildProperties.put("quarkus.devservices.enabled", "false");
        buildProperties.put("quarkus.banner.enabled", "false");
        return QuarkusBootstrap.builder()
                .setMode(QuarkusBootstrap.Mode.TEST)
                .setTest(true)
                .setIsolateDeployment(true)
                .setProjectRoot(PROJECT)
                .setTargetDirectory(TARGET)
                .setApplicationRoot(applicationRoot)
                .addAdditionalApplicationArchive(new AdditionalDependency(harnessRoot, false, false))
                .setBuildSystemProperties(buildProperties);
    }

    private static QuarkusBootstrap.Builder configureForMaven() {
        return configureBootstrap(TARGET.resolve("classes"), TARGET.resolve("test-classes"));
    }

    private static QuarkusBootstrap.Builder configureForDaemon() throws IOException, URISyntaxException {
        // The jar is REPOSITORY/io/quarkus/ARTIFACT/VERSION/FILE. The daemon has no access to Maven's settings.
        Path repository = getCodeLocation(QuarkusBootstrap.class).resolve("../../../../..");
        System.setProperty("maven.repo.local", repository.normalize().toString());
        // Offline, the resolver accepts a file from any repository only if it finds no record of its origin.
        System.setProperty("aether.enhancedLocalRepository.trackingFilename", "camel-kit.repositories");
        System.setProperty("java.util.logging.manager", "org.jboss.logmanager.LogManager");
        URL[] resources = {
            TEST_RESOURCES.toUri().toURL(), DAEMON_CLASSES.toUri().toURL()
        };
        return configureBootstrap(DAEMON_CLASSES, getCodeLocation(QuarkusBuild.class))
                .addAdditionalApplicationArchive(new AdditionalDependency(TEST_RESOURCES, true, false))
                .setBaseClassLoader(new URLClassLoader(resources, QuarkusBuild.class.getClassLoader()))
                .setOffline(true);
    }

    /** Runs the build, and passes its result to the {@link QuarkusAdapter} in the loader of the libraries. */
    private static void runAugmentation() throws Exception {
        // Quarkus's public API builds the application again for each start, which takes seconds.
        AugmentAction builder = application.createAugmentor();
        Object outputs = ReflectionUtils.readPrivateField(builder, "NON_NORMAL_MODE_OUTPUTS");
        Object result = ReflectionUtils.invoke(
                builder, "runAugment", true, Set.of(), null, application.createDeploymentClassLoader(), outputs);
        Class<?> action =
                builder.getClass().getClassLoader().loadClass("io.quarkus.runner.bootstrap.StartupActionImpl");
        Callable<StartupAction> factory =
                () -> (StartupAction) ReflectionUtils.newInstance(action, application, result);
        // The first one passes the library classes that the build transformed to their loader, before any is loaded.
        ((AutoCloseable) factory.call().getClassLoader()).close();
        Class<?> adapter = application.getBaseRuntimeClassLoader().loadClass(QuarkusAdapter.class.getName());
        ReflectionUtils.writePrivateField(ReflectionUtils.newInstance(adapter), "startupFactory", factory);
    }

    /** Returns the project's class path in the daemon's current request, or an empty list under Maven. */
    private static List<Path> listDaemonClassPath() throws URISyntaxException {
        List<Path> entries = new ArrayList<>();
        if (Thread.currentThread().getContextClassLoader() instanceof URLClassLoader loader
                && DAEMON_LOADER.equals(loader.getName())) {
            for (URL url : loader.getURLs()) {
                entries.add(Path.of(url.toURI()));
            }
        }
        return entries;
    }

    /** Returns the application's files on {@code classPath}, and then the test resources that the build may read. */
    private static List<Map<String, ByteBuffer>> readProjectFiles(List<Path> classPath) throws IOException {
        Map<String, ByteBuffer> applicationFiles = new HashMap<>();
        Map<String, ByteBuffer> testFiles = new HashMap<>();
        for (Path entry : classPath) {
            if (Files.isDirectory(entry)) {
                readFiles(entry, Files.isSameFile(entry, TEST_RESOURCES) ? testFiles : applicationFiles);
            } else if (Files.exists(entry)) {
                try (FileSystem jar = FileSystems.newFileSystem(entry)) {
                    readFiles(jar.getPath("/"), applicationFiles);
                }
            }
        }
        testFiles.keySet().removeIf(name -> !name.matches("application[^/]*|META-INF/.*"));
        return List.of(applicationFiles, testFiles);
    }

    /** Adds each file below {@code directory} to {@code files} by its relative path, unless that key is present. */
    private static void readFiles(Path directory, Map<String, ByteBuffer> files) throws IOException {
        try (Stream<Path> paths = Files.walk(directory)) {
            for (Path file : paths.filter(Files::isRegularFile).toList()) {
                String name = directory.relativize(file).toString().replace('\\', '/');
                files.putIfAbsent(name, ByteBuffer.wrap(Files.readAllBytes(file)));
            }
        }
    }

    private static void writeDaemonClasses(Map<String, ByteBuffer> files) throws IOException {
        try (Stream<Path> paths = Files.walk(Files.createDirectories(DAEMON_CLASSES))) {
            for (Path path : paths.skip(1).sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(path);
            }
        }
        for (Map.Entry<String, ByteBuffer> file : files.entrySet()) {
            Path path = DAEMON_CLASSES.resolve(file.getKey());
            Files.createDirectories(path.getParent());
            Files.write(path, file.getValue().array());
        }
    }

    private static Path getCodeLocation(Class<?> type) throws URISyntaxException {
        return Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI());
    }
}
