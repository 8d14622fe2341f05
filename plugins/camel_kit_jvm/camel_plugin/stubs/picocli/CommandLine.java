package picocli;

import java.util.Map;
import java.util.Stack;

/** The signatures of picocli that the plugin is compiled against. The Camel CLI supplies the real classes. */
public abstract class CommandLine {
    public abstract CommandLine addSubcommand(String name, Object command);

    public abstract CommandLine setExpandAtFiles(boolean isEnabled);

    public interface IParameterPreprocessor {
        boolean preprocess(Stack<String> stack, Model.CommandSpec command, Model.ArgSpec arg, Map<String, Object> info);
    }

    public static final class Model {
        public abstract static class ArgSpec {}

        public abstract static class CommandSpec {
            public static native CommandSpec wrapWithoutInspection(Object command);

            public abstract CommandSpec preprocessor(IParameterPreprocessor preprocessor);

            public abstract UsageMessageSpec usageMessage();
        }

        public abstract static class UsageMessageSpec {
            public abstract UsageMessageSpec description(String... lines);
        }
    }
}
