package camelkit.cli;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.camel.dsl.jbang.core.commands.CamelJBangMain;
import org.apache.camel.dsl.jbang.core.common.Plugin;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;

/** Adds the command {@code kit} to the Camel CLI. */
public final class KitPlugin implements Plugin {
    @Override
    public void customize(CommandLine commandLine, CamelJBangMain main) {
        List<String> arguments = new ArrayList<>();
        Callable<Integer> action = () -> runCommand(arguments, main);
        CommandSpec command = CommandSpec.wrapWithoutInspection(action);
        command.usageMessage().description("Run camel-kit (use kit --help to see its commands)");
        // The preprocessor removes every argument before picocli can interpret one.
        command.preprocessor((stack, spec, argument, info) -> {
            arguments.clear();
            while (!stack.isEmpty()) {
                arguments.add(stack.pop());
            }
            return false;
        });
        commandLine.setExpandAtFiles(false);
        commandLine.addSubcommand("kit", command);
    }

    private static int runCommand(List<String> arguments, CamelJBangMain main) throws InterruptedException {
        int exitCode = KitProcess.run(arguments);
        if (arguments.contains("--help") || arguments.contains("-h")) {
            main.quit(exitCode); // otherwise the CLI appends a list of its own plugins to the output
        }
        return exitCode;
    }
}
