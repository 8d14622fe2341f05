package camelkit.core;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Comparator;
import org.apache.camel.support.ObjectHelper;

/**
 * Calls classes that a project may lack, so that the harness compiles without them. A method throws if the member is
 * missing, unless its name ends in {@code IfPresent}. A safety check must not rely on one of those.
 */
public final class ReflectionUtils {
    private ReflectionUtils() {}

    /** Loads the class {@code name} with the thread's context class loader. */
    public static Class<?> loadClass(String name) {
        try {
            return Class.forName(name, true, Thread.currentThread().getContextClassLoader());
        } catch (ClassNotFoundException e) {
            throw new IllegalArgumentException("There is no class " + name + " in this project", e);
        }
    }

    /** Calls the constructor of {@code type} that accepts {@code arguments}. */
    public static Object newInstance(Class<?> type, Object... arguments) {
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            if (acceptsArguments(constructor.getParameterTypes(), arguments)) {
                return Unchecked.call(() -> {
                    constructor.setAccessible(true);
                    return constructor.newInstance(arguments);
                });
            }
        }
        throw new IllegalStateException(type.getName() + " has no constructor for " + Arrays.toString(arguments));
    }

    /** Calls the method {@code name} of {@code target} that accepts {@code arguments}. */
    public static Object invoke(Object target, String name, Object... arguments) {
        Method method = findMethod(target, name, arguments);
        if (method == null) {
            throw new IllegalStateException(target.getClass().getName() + " has no method " + name);
        }
        method.trySetAccessible();
        return ObjectHelper.invokeMethod(method, target, arguments);
    }

    /** Returns the result of {@code getter}, or null if {@code target} is null or has no such method. */
    public static Object getIfPresent(Object target, String getter) {
        return target == null || findMethod(target, getter) == null ? null : invoke(target, getter);
    }

    /** Passes {@code value} to the first of {@code setters} that {@code target} has, and returns whether it has one. */
    public static boolean setIfPresent(Object target, Object value, String... setters) {
        for (String setter : setters) {
            if (findMethod(target, setter, value) != null) {
                invoke(target, setter, value);
                return true;
            }
        }
        return false;
    }

    public static Object readPublicField(Object target, String name) {
        return Unchecked.call(() -> target.getClass().getField(name).get(target));
    }

    public static Object readConstant(Class<?> type, String name) {
        return Unchecked.call(() -> type.getField(name).get(null));
    }

    /** Reads a static field of any visibility. */
    public static Object readPrivateConstant(Class<?> type, String name) {
        return Unchecked.call(() -> {
            Field field = type.getDeclaredField(name);
            field.setAccessible(true);
            return field.get(null);
        });
    }

    /** Reads a field of any visibility. For a field of Camel, add a method to {@link CamelInternals}. */
    public static Object readPrivateField(Object target, String name) {
        return Unchecked.call(() -> getField(target, name).get(target));
    }

    /** Writes a field of any visibility. For a field of Camel, add a method to {@link CamelInternals}. */
    public static void writePrivateField(Object target, String name, Object value) {
        Unchecked.run(() -> getField(target, name).set(target, value));
    }

    /** Returns an implementation of the interface {@code type} whose methods call {@code handler}. */
    public static Object createProxy(Class<?> type, InvocationHandler handler) {
        InvocationHandler withIdentity = (proxy, method, arguments) -> method.getDeclaringClass() == Object.class
                ? method.invoke(handler, arguments)
                : handler.invoke(proxy, method, arguments);
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, withIdentity);
    }

    /** Creates an exception of {@code type} with its shortest constructor that accepts {@code message}. */
    public static Exception createException(Class<?> type, String message) {
        Constructor<?> constructor = Arrays.stream(type.getConstructors())
                .min(Comparator.comparing((Constructor<?> candidate) ->
                                !Arrays.asList(candidate.getParameterTypes()).contains(String.class))
                        .thenComparing(Constructor::getParameterCount))
                .orElseThrow(() -> new IllegalArgumentException(type.getName() + " has no public constructor"));
        Object[] arguments = Arrays.stream(constructor.getParameterTypes())
                .map(parameter -> parameter == String.class ? message : getDefaultValue(parameter))
                .toArray();
        return (Exception) Unchecked.call(() -> constructor.newInstance(arguments));
    }

    private static Object getDefaultValue(Class<?> type) {
        return Array.get(Array.newInstance(type, 1), 0);
    }

    private static Method findMethod(Object target, String name, Object... arguments) {
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Method method : type.getDeclaredMethods()) {
                if (method.getName().equals(name) && acceptsArguments(method.getParameterTypes(), arguments)) {
                    return method;
                }
            }
        }
        return null;
    }

    private static boolean acceptsArguments(Class<?>[] parameters, Object[] arguments) {
        boolean isAccepted = parameters.length == arguments.length;
        for (int i = 0; isAccepted && i < parameters.length; i++) {
            Class<?> boxedType = org.apache.camel.util.ObjectHelper.convertPrimitiveTypeToWrapperType(parameters[i]);
            isAccepted = arguments[i] == null || boxedType.isInstance(arguments[i]);
        }
        return isAccepted;
    }

    private static Field getField(Object target, String name) throws NoSuchFieldException {
        for (Class<?> type = target.getClass(); type != null; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                if (field.getName().equals(name)) {
                    field.setAccessible(true);
                    return field;
                }
            }
        }
        throw new NoSuchFieldException(target.getClass().getName() + "." + name);
    }
}
