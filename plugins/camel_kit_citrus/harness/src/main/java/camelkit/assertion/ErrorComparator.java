package camelkit.assertion;

import camelkit.core.ExceptionChains;
import camelkit.core.MessageSnapshot;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compares the exception that reached the source with the {@code type} and {@code message} of {@code expect.error}. */
final class ErrorComparator {
    private ErrorComparator() {}

    /** Returns null if the failure of {@code actual} or one of its causes has both the expected type and message. */
    static Difference compareFailure(MessageSnapshot expected, MessageSnapshot actual) {
        String type = expected.metadata.get("exceptionType");
        String message = expected.metadata.get("exceptionMessage");
        if (type == null && message == null) {
            return null;
        }
        List<Throwable> causes = ExceptionChains.listCauses(actual.failure);
        List<Throwable> candidates = causes.stream()
                .filter(cause -> type == null || isInstance(cause, type))
                .toList();
        if (candidates.isEmpty()) {
            String types =
                    causes.stream().map(cause -> cause.getClass().getName()).collect(Collectors.joining(" caused by "));
            return new Difference("its type is " + types + ", not " + type, "type: " + type, "type: " + types);
        }
        if (message == null
                || candidates.stream()
                        .anyMatch(cause -> BodyComparator.compareText(message, getMessage(cause)) == null)) {
            return null;
        }
        String actualMessage = getMessage(candidates.get(candidates.size() - 1));
        return new Difference(
                "its message is '" + MessageSnapshot.truncate(actualMessage) + "', not '" + message + "'",
                "message: " + message,
                "message: " + actualMessage);
    }

    /** Compares names, since the harness's class loader may not have the application's classes. */
    private static boolean isInstance(Throwable failure, String className) {
        return Stream.<Class<?>>iterate(failure.getClass(), Objects::nonNull, Class::getSuperclass)
                .anyMatch(type -> className.equals(type.getName()) || className.equals(type.getCanonicalName()));
    }

    private static String getMessage(Throwable failure) {
        return Objects.toString(failure.getMessage(), "");
    }
}
