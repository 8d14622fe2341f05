package camelkit.process;

import camelkit.core.Unchecked;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.camel.Exchange;
import org.apache.camel.Message;

/** Estimates a lower bound of the heap that a value retains. It follows messages, collections and application classes. */
final class HeapSizeEstimator {
    private static final int MAX_DEPTH = 8;
    private static final int REFERENCE_BYTES = 4;
    private static final int OBJECT_BYTES = 16;

    private final Set<Object> visitedObjects = Collections.newSetFromMap(new IdentityHashMap<>());

    private HeapSizeEstimator() {}

    static long estimateBytes(Object value) {
        return new HeapSizeEstimator().measureValue(value, 0);
    }

    private long measureValue(Object value, int depth) {
        if (value == null || depth > MAX_DEPTH || !visitedObjects.add(value)) {
            return REFERENCE_BYTES;
        }
        long bytes = REFERENCE_BYTES + OBJECT_BYTES;
        if (value instanceof CharSequence text) {
            return bytes + OBJECT_BYTES + text.length();
        }
        if (value.getClass().isArray() && !(value instanceof Object[])) {
            return bytes + Array.getLength(value);
        }
        for (Object child : listChildren(value)) {
            bytes += measureValue(child, depth + 1);
        }
        return bytes;
    }

    private static List<?> listChildren(Object value) {
        if (value instanceof Exchange exchange) {
            return List.of(exchange.getMessage(), exchange.getAllProperties());
        } else if (value instanceof Message message) {
            return Arrays.asList(message.getBody(), message.getHeaders());
        } else if (value instanceof Map<?, ?> map) {
            List<Object> children = new ArrayList<>(map.keySet());
            children.addAll(map.values());
            return children;
        } else if (value instanceof Collection<?> collection) {
            return new ArrayList<>(collection);
        } else if (value instanceof Object[] array) {
            return Arrays.asList(array);
        }
        List<Object> children = new ArrayList<>();
        for (Class<?> type = value.getClass(); isApplicationClass(type); type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (!Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive()) {
                    field.setAccessible(true);
                    children.add(Unchecked.call(() -> field.get(value)));
                }
            }
        }
        return children;
    }

    /** The fields of Camel's and the harness's objects lead to the whole application. */
    private static boolean isApplicationClass(Class<?> type) {
        return !type.getModule().isNamed() && !type.getName().matches("(org\\.apache\\.camel|camelkit)\\..*");
    }
}
