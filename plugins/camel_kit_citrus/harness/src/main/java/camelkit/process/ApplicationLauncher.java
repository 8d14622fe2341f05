package camelkit.process;

import camelkit.core.HarnessConfig;
import camelkit.core.Unchecked;
import camelkit.spi.ProcessAdapter;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.Writer;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.jar.Attributes;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Starts the application as its own process, with the {@link HarnessAgent}. */
final class ApplicationLauncher {
    /** The application sees no other variable, so a real secret cannot reach a test. */
    private static final String INHERITED_VARIABLES = "(?i)PATH|SystemRoot|TEMP|TMP|TMPDIR|LANG|LC_.*|TZ";

    private static final String INHERITED_PROPERTIES = "camelkit\\..*|java\\.net\\.preferIPv4Stack";
    private static final List<String> JVM_OPTIONS = List.of(
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-XX:+ExitOnOutOfMemoryError",
            "-XX:+UnlockDiagnosticVMOptions",
            "-XX:-BytecodeVerificationRemote");

    private final List<Path> testClassPath = listTestClassPath();
    private final Path jar;
    private final String mainClass;

    private ApplicationLauncher(Path jar, String mainClass) {
        this.jar = jar;
        this.mainClass = mainClass;
    }

    /**
     * Returns a launcher for the runnable jar under {@code target}, or else for the runtime's main class on the class path
     * of the tests. There is none if the runtime's adapter supports neither.
     */
    static Optional<ApplicationLauncher> create() throws Exception {
        if (!(new HarnessConfig().createRuntimeAdapter() instanceof ProcessAdapter adapter)) {
            return Optional.empty();
        }
        Path jar = findRunnableJar().orElse(null);
        String mainClass = jar == null ? adapter.findMainClass() : "";
        return jar == null && mainClass.isEmpty()
                ? Optional.empty()
                : Optional.of(new ApplicationLauncher(jar, mainClass));
    }

    /** Describes what is started, for a timeline. */
    String describeApplication() {
        return jar == null
                ? mainClass + " on the class path of the tests, not a packaged jar"
                : HarnessConfig.getProjectDirectory().relativize(jar).toString().replace('\\', '/');
    }

    private static Optional<Path> findRunnableJar() throws IOException {
        Path target =
                HarnessConfig.getProjectDirectory().resolve(System.getProperty("camelkit.jar.directory", "target"));
        try (Stream<Path> files = Files.isDirectory(target) ? Files.list(target) : Stream.empty()) {
            return Stream.concat(files, Stream.of(target.resolve("quarkus-app/quarkus-run.jar")))
                    .filter(file -> file.toString().endsWith(".jar") && Files.isRegularFile(file))
                    .filter(file -> Unchecked.call(() -> isRunnable(file)))
                    .max(Comparator.comparing(file -> file.toFile().lastModified()));
        }
    }

    /** Returns whether {@code file} has a main class, and either contains Camel or refers to libraries that exist. */
    private static boolean isRunnable(Path file) throws IOException {
        try (JarFile archive = new JarFile(file.toFile())) {
            Attributes attributes = archive.getManifest() == null
                    ? new Attributes()
                    : archive.getManifest().getMainAttributes();
            String libraries = attributes.getValue(Attributes.Name.CLASS_PATH);
            return attributes.containsKey(Attributes.Name.MAIN_CLASS)
                    && (libraries != null
                                    && Files.exists(Path.of(file.toUri()
                                            .resolve(libraries.strip().split(" ")[0])))
                            || archive.stream()
                                    .map(JarEntry::getName)
                                    .anyMatch(name -> name.equals("org/apache/camel/CamelContext.class")
                                            || name.contains("camel-api-") && name.endsWith(".jar")));
        }
    }

    private static List<Path> listTestClassPath() {
        List<Path> entries = new ArrayList<>();
        for (ClassLoader loader = Thread.currentThread().getContextClassLoader();
                loader != null;
                loader = loader.getParent()) {
            for (URL url : loader instanceof URLClassLoader urlLoader ? urlLoader.getURLs() : new URL[0]) {
                entries.add(Path.of(Unchecked.call(url::toURI)));
            }
        }
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            entries.add(Path.of(entry).toAbsolutePath());
        }
        return entries.stream().distinct().toList();
    }

    /**
     * Starts the application, in the same working directory for each call with {@code directory}.
     *
     * @param outputFile receives the standard output and error
     */
    Process launch(Path directory, List<String> jvmOptions, ProcessSettings settings, Path outputFile)
            throws IOException {
        Path workingDirectory = Files.createDirectories(directory.resolve("application"));
        writeProperties(directory.resolve("process.properties"), settings.properties());
        if (!Files.exists(directory.resolve("agent.jar"))) {
            writeAgentJar(directory.resolve("agent.jar"), selectExtraClassPath(settings));
        }
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(JVM_OPTIONS);
        command.addAll(jvmOptions);
        // Relative paths, because the option ends the jar's path at the first equals sign.
        command.add("-javaagent:../agent.jar=../process.properties");
        command.addAll(jar == null ? List.of("-cp", "../agent.jar", mainClass) : List.of("-jar", jar.toString()));
        ProcessBuilder builder = new ProcessBuilder(command);
        builder.environment().keySet().removeIf(name -> !name.matches(INHERITED_VARIABLES));
        builder.environment().putAll(settings.environment());
        return builder.directory(workingDirectory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(outputFile.toFile())
                .start();
    }

    private void writeProperties(Path file, Map<String, String> properties) throws IOException {
        Properties values = new Properties();
        System.getProperties().stringPropertyNames().stream()
                .filter(key -> key.matches(INHERITED_PROPERTIES))
                .forEach(key -> values.put(key, System.getProperty(key)));
        values.putAll(properties);
        values.put("camelkit.project", HarnessConfig.getProjectDirectory().toString());
        values.put(
                HarnessAgent.CLASS_PATH_PROPERTY,
                testClassPath.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator)));
        try (Writer writer = Files.newBufferedWriter(file)) {
            values.store(writer, null);
        }
    }

    /** A packaged jar needs only H2's driver, if that database replaces the application's own in tests. */
    private List<Path> selectExtraClassPath(ProcessSettings settings) {
        return testClassPath.stream()
                .filter(entry -> jar == null || settings.usesH2() && isH2Jar(entry))
                .toList();
    }

    private static boolean isH2Jar(Path file) {
        return String.valueOf(file.getFileName()).matches("(com\\.h2database\\.)?h2-\\d.*\\.jar");
    }

    /** Returns whether the application cannot use the test's database, since Quarkus's build has chosen its drivers. */
    boolean lacksDatabaseDriver(ProcessSettings settings) throws IOException {
        if (jar == null || !jar.endsWith("quarkus-run.jar") || !settings.usesH2()) {
            return false;
        }
        try (Stream<Path> libraries = Files.walk(jar.getParent())) {
            return libraries.noneMatch(ApplicationLauncher::isH2Jar);
        }
    }

    /** The manifest has {@code classPath}, which may be too long for a command on Windows. */
    private static void writeAgentJar(Path file, List<Path> classPath) throws IOException {
        Manifest manifest = new Manifest();
        Attributes attributes = manifest.getMainAttributes();
        attributes.put(Attributes.Name.MANIFEST_VERSION, "1.0");
        attributes.putValue("Premain-Class", HarnessAgent.class.getName());
        if (!classPath.isEmpty()) {
            attributes.put(
                    Attributes.Name.CLASS_PATH,
                    classPath.stream()
                            .map(entry -> entry.toUri().toASCIIString())
                            .collect(Collectors.joining(" ")));
        }
        String classFile = HarnessAgent.class.getName().replace('.', '/') + ".class";
        try (JarOutputStream output = new JarOutputStream(Files.newOutputStream(file), manifest);
                InputStream content = HarnessAgent.class.getResourceAsStream("/" + classFile)) {
            output.putNextEntry(new JarEntry(classFile));
            content.transferTo(output);
        }
    }
}
