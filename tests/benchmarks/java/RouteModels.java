import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import javax.tools.ToolProvider;
import org.apache.camel.CamelContext;
import org.apache.camel.Expression;
import org.apache.camel.NamedNode;
import org.apache.camel.Predicate;
import org.apache.camel.builder.Builder;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.model.ChoiceDefinition;
import org.apache.camel.model.CircuitBreakerDefinition;
import org.apache.camel.model.ProcessorDefinition;
import org.apache.camel.model.RouteDefinition;

/**
 * Prints the trees that Camel's Java DSL builds, one line each.
 *
 * <p>`chains SEED COUNT` prints random fluent chains, each with its tree or with `ERROR`. `sources FILE...` compiles
 * each file, which declares the builder `Routes`, and prints its routes with their line numbers, or `ERROR`.
 */
public class RouteModels {
    private record Call(String name, String source, Class<?> parameterType, Object argument) {
        Call(String name) {
            this(name, "", null, null);
        }
    }

    private static final List<Call> CALLS = List.of(
            new Call("log", "\"a\"", String.class, "a"),
            new Call("to", "\"mock:a\"", String.class, "mock:a"),
            new Call("wireTap", "\"mock:a\"", String.class, "mock:a"),
            new Call("delay", "1", long.class, 1L),
            new Call("id", "\"marked\"", String.class, "marked"),
            new Call("when", "body()", Predicate.class, Builder.body()),
            new Call("when", "body()", Predicate.class, Builder.body()),
            new Call("filter", "body()", Predicate.class, Builder.body()),
            new Call("split", "body()", Expression.class, Builder.body()),
            new Call("recipientList", "body()", Expression.class, Builder.body()),
            new Call("doCatch", "Exception.class", Class.class, Exception.class),
            new Call("choice"),
            new Call("choice"),
            new Call("otherwise"),
            new Call("doTry"),
            new Call("doFinally"),
            new Call("multicast"),
            new Call("threads"),
            new Call("circuitBreaker"),
            new Call("onFallback"),
            new Call("end"),
            new Call("end"),
            new Call("end"),
            new Call("endChoice"),
            new Call("endDoTry"));

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("chains")) {
            Random random = new Random(Long.parseLong(arguments[1]));
            for (int index = 0; index < Integer.parseInt(arguments[2]); index++) {
                System.out.println(buildRandomChain(random));
            }
            return;
        }
        for (String file : List.of(arguments).subList(1, arguments.length)) {
            System.out.println(describeSource(Path.of(file)));
        }
    }

    private static String buildRandomChain(Random random) throws Exception {
        RouteDefinition route = new RouteDefinition("direct:a");
        StringBuilder source = new StringBuilder("from(\"direct:a\")");
        Object receiver = route;
        for (int attempt = 0; attempt < 30; attempt++) {
            Call call = CALLS.get(random.nextInt(CALLS.size()));
            boolean isEmptyChoice = receiver instanceof ChoiceDefinition choice && choice.getWhenClauses().isEmpty();
            Method method = findMethod(receiver, call);
            boolean isLikelyError = call.name().matches("end.+") && !source.toString().contains(call.name().substring(4));
            if (method == null || isLikelyError || (isEmptyChoice && !call.name().equals("when"))) {
                continue;
            }
            source.append('.').append(call.name()).append('(').append(call.source()).append(')');
            try {
                receiver = call.argument() == null ? method.invoke(receiver) : method.invoke(receiver, call.argument());
            } catch (InvocationTargetException exception) {
                return source + "\tERROR";
            }
        }
        return source + "\t" + describeSteps(route.getOutputs());
    }

    private static Method findMethod(Object receiver, Call call) {
        try {
            Class<?>[] types = call.parameterType() == null ? new Class<?>[0] : new Class<?>[] {call.parameterType()};
            return receiver.getClass().getMethod(call.name(), types);
        } catch (NoSuchMethodException exception) {
            return null;
        }
    }

    private static String describeSource(Path file) throws Exception {
        String[] options = {"-proc:none", "-nowarn", "-encoding", "UTF-8", file.toString()};
        if (ToolProvider.getSystemJavaCompiler().run(null, null, System.err, options) != 0) {
            return "ERROR";
        }
        try (URLClassLoader loader = new URLClassLoader(new URL[] {file.getParent().toUri().toURL()});
                CamelContext context = new DefaultCamelContext()) {
            context.setSourceLocationEnabled(true);
            RouteBuilder builder = (RouteBuilder) loader.loadClass("Routes").getConstructor().newInstance();
            builder.setCamelContext(context);
            builder.configure();
            List<String> routes = new ArrayList<>();
            for (RouteDefinition route : builder.getRouteCollection().getRoutes()) {
                routes.add("from@" + route.getInput().getLineNumber() + describeSteps(route.getOutputs()));
            }
            return String.join(" ", routes);
        }
    }

    private static String describeSteps(List<ProcessorDefinition<?>> steps) {
        return steps.isEmpty() ? "" : "[" + String.join(" ", steps.stream().map(RouteModels::describeStep).toList()) + "]";
    }

    private static String describeStep(ProcessorDefinition<?> step) {
        List<String> parts = new ArrayList<>();
        if (step instanceof ChoiceDefinition choice) {
            choice.getWhenClauses().forEach(when -> parts.add(describeName(when) + describeSteps(when.getOutputs())));
            if (choice.getOtherwise() != null) {
                parts.add(describeName(choice.getOtherwise()) + describeSteps(choice.getOtherwise().getOutputs()));
            }
        } else {
            step.getOutputs().forEach(output -> parts.add(describeStep(output)));
        }
        if (step instanceof CircuitBreakerDefinition breaker && breaker.getOnFallback() != null) {
            parts.add("onFallback" + describeSteps(breaker.getOnFallback().getOutputs()));
        }
        return describeName(step) + (parts.isEmpty() ? "" : "[" + String.join(" ", parts) + "]");
    }

    private static String describeName(NamedNode node) {
        String line = node.getLineNumber() > 0 ? "@" + node.getLineNumber() : "";
        return node.getShortName() + ("marked".equals(node.getId()) ? "#" : "") + line;
    }
}
