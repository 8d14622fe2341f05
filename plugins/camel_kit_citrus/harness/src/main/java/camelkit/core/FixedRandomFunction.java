package camelkit.core;

import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.spi.Language;
import org.apache.camel.support.ObjectHelper;

/** Makes Simple's {@code random} function return an example's {@code random} value, by narrowing its range. */
final class FixedRandomFunction {
    private static final Pattern CALL =
            Pattern.compile("\\{random\\((?:\\s*(-?\\d{1,10})\\s*,)?\\s*(-?\\d{1,10})\\s*\\)}");

    private FixedRandomFunction() {}

    /** Applies {@code value} to each expression that {@code camelContext} parses from now on. */
    static void install(CamelContext camelContext, long value) {
        Language simple = camelContext.resolveLanguage("simple");
        Object proxy = ReflectionUtils.createProxy(Language.class, (self, method, arguments) -> {
            for (int i = 0; arguments != null && i < arguments.length; i++) {
                if (arguments[i] instanceof String text) {
                    arguments[i] = CALL.matcher(text).replaceAll(call -> narrowRange(call, value));
                }
            }
            return ObjectHelper.invokeMethod(method, simple, arguments);
        });
        CamelInternals.replaceLanguage(camelContext, "simple", (Language) proxy);
    }

    /** Returns {@code call} with only the number of its range that is nearest to {@code value}. */
    private static String narrowRange(MatchResult call, long value) {
        long minimum = call.group(1) == null ? 0 : Long.parseLong(call.group(1));
        long maximum = Long.parseLong(call.group(2)) - 1;
        long result = Math.max(minimum, Math.min(value, maximum));
        // An empty range must still fail.
        return maximum < minimum ? call.group() : "{random(" + result + "," + (result + 1) + ")}";
    }
}
