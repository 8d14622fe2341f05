package camelkit.core;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Lists an exception and its causes. */
public final class ExceptionChains {
    private static final int MAX_CAUSES = 12;

    private ExceptionChains() {}

    /** Returns {@code failure} and its causes, outermost first. */
    public static List<Throwable> listCauses(Throwable failure) {
        List<Throwable> causes = new ArrayList<>();
        for (Throwable cause = failure; cause != null && causes.size() < MAX_CAUSES; cause = cause.getCause()) {
            causes.add(cause);
        }
        return causes;
    }

    /** Returns the type and message of {@code failure} and of each cause, without Citrus's wrappers. */
    public static List<Map<String, String>> toReport(Throwable failure) {
        return listCauses(failure).stream()
                .dropWhile(cause ->
                        cause.getCause() != null && cause.getClass().getName().startsWith("org.citrusframework"))
                .map(cause -> Map.of(
                        "type",
                        cause.getClass().getName(),
                        "message",
                        MessageSnapshot.truncate(Objects.toString(cause.getMessage(), ""))))
                .toList();
    }
}
