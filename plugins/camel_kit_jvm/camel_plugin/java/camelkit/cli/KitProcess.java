package camelkit.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs {@code camel-kit} with this process's standard streams, environment and working directory. */
final class KitProcess {
    private static final Path COMMAND_LINE_FILE = Path.of("/proc/self/cmdline");
    private static final int COMMAND_NOT_FOUND_EXIT_CODE = 127;
    private static final int SHUTDOWN_TIMEOUT_SECONDS = 5;

    private KitProcess() {}

    /** Runs {@code camel-kit} with {@code arguments}, and returns its exit code. */
    static int run(List<String> arguments) throws InterruptedException {
        Process process;
        try {
            process = new ProcessBuilder(buildCommand(arguments)).inheritIO().start();
        } catch (IOException error) {
            System.err.println("missing-tool: " + error.getMessage() + "; run `camel-kit install-camel-plugin` again");
            return COMMAND_NOT_FOUND_EXIT_CODE;
        }
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopProcess(process)));
        return process.waitFor();
    }

    /** Returns the installer's command, and {@code arguments} in hexadecimal, which no quoting rule can change. */
    private static List<String> buildCommand(List<String> arguments) throws IOException {
        List<String> command;
        try (InputStream stream = KitProcess.class.getResourceAsStream("command.txt")) {
            command = new ArrayList<>(
                    new String(stream.readAllBytes(), UTF_8).lines().toList());
        }
        for (int index = 0; index < arguments.size(); index++) {
            byte[] bytes = getArgumentBytes(arguments.get(index), arguments.size() - index);
            command.add("x" + HexFormat.of().formatHex(bytes));
        }
        return command;
    }

    /** Returns the bytes of {@code argument}. In the C locale, only Linux's command line still has non-ASCII ones. */
    private static byte[] getArgumentBytes(String argument, int offsetFromEnd) throws IOException {
        if (Files.isReadable(COMMAND_LINE_FILE)) {
            String[] entries = Files.readString(COMMAND_LINE_FILE, ISO_8859_1).split("\0", -1);
            int index = entries.length - 1 - offsetFromEnd; // the last entry follows the final terminator
            byte[] bytes = entries[Math.max(index, 0)].getBytes(ISO_8859_1);
            if (new String(bytes, System.getProperty("native.encoding")).equals(argument)) {
                return bytes;
            }
        }
        return argument.getBytes(UTF_8);
    }

    /** Waits for {@code process}, which Ctrl+C also reaches, and terminates it if only the JVM got the signal. */
    private static void stopProcess(Process process) {
        try {
            if (!process.waitFor(SHUTDOWN_TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
                process.destroy();
            }
        } catch (InterruptedException error) {
            process.destroy();
        }
    }
}
