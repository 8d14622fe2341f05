import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.camel.Exchange;
import org.apache.camel.main.Main;

/**
 * Real Camel's verdict on each project directory in a directory: starts Camel Main on it, and sends one message to direct:start.
 * Prints a line for each: the directory's name, then "ok" and the reply, or "start" or "message" and the failure.
 */
public class Verdicts {
    public static void main(String[] arguments) throws Exception {
        try (var directorys = Files.list(Path.of(arguments[0]))) {
            for (Path directory : directorys.sorted().toList()) {
                System.out.println(directory.getFileName() + "\t" + verdict(directory).replaceAll("[\\r\\n]+", " "));
            }
        }
        System.exit(0);
    }

    static String verdict(Path directory) throws Exception {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(directory.resolve("application.properties"))) {
            properties.load(reader);
        }
        Main main = new Main();
        main.setInitialProperties(properties);
        main.configure().withRoutesIncludePattern("file:" + directory + "/*.camel.yaml").withShutdownTimeout(1);
        try {
            main.start();
            return reply(main);
        } catch (Throwable failure) {
            return "start\t" + causes(failure);
        } finally {
            main.stop();
        }
    }

    static String reply(Main main) throws Exception {
        Exchange exchange = main.getCamelTemplate().send("direct:start?block=false", sent -> {
            sent.getMessage().setBody("bolt,nut");
            sent.getMessage().setHeader("shelf", "B7");
            sent.getMessage().setHeader("weight", 40);
        });
        return exchange.getException() == null
                ? "ok\t" + exchange.getMessage().getBody(String.class)
                : "message\t" + causes(exchange.getException());
    }

    static String causes(Throwable failure) {
        return failure.getCause() == null ? failure.toString() : causes(failure.getCause());
    }
}
