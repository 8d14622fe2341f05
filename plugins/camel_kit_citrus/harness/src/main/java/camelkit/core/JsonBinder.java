package camelkit.core;

import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Date;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.apache.camel.util.ObjectHelper;

/** Creates an object of the application from parsed JSON. It sets fields, so a class needs no setters or annotations. */
final class JsonBinder {
    private static final Map<Class<?>, Function<String, Object>> PARSERS = Map.ofEntries(
            Map.entry(String.class, text -> text),
            Map.entry(Boolean.class, Boolean::valueOf),
            Map.entry(Character.class, text -> text.charAt(0)),
            Map.entry(Byte.class, Byte::valueOf),
            Map.entry(Short.class, Short::valueOf),
            Map.entry(Integer.class, Integer::valueOf),
            Map.entry(Long.class, Long::valueOf),
            Map.entry(Float.class, Float::valueOf),
            Map.entry(Double.class, Double::valueOf),
            Map.entry(BigDecimal.class, BigDecimal::new),
            Map.entry(BigInteger.class, BigInteger::new),
            Map.entry(UUID.class, UUID::fromString),
            Map.entry(Date.class, text -> Date.from(Instant.parse(text))));

    /** The objects whose fields are being set, innermost first. */
    private final Deque<Object> enclosingObjects = new ArrayDeque<>();

    private JsonBinder() {}

    /** Returns {@code json} as a {@code type}, or as a list of them if it is a list and {@code type} is no collection. */
    static Object bindBody(Object json, Class<?> type) {
        JsonBinder binder = new JsonBinder();
        return Unchecked.call(() -> json instanceof List<?> items && !Collection.class.isAssignableFrom(type)
                ? binder.bindItems(items, type)
                : binder.bindValue(json, type));
    }

    private Object bindValue(Object json, Type genericType) throws ReflectiveOperationException {
        Type rawType = genericType instanceof ParameterizedType generic ? generic.getRawType() : genericType;
        Class<?> type = rawType instanceof Class<?> known ? known : Object.class;
        if (json == null) {
            return type.isPrimitive() ? Array.get(Array.newInstance(type, 1), 0) : null;
        }
        if (json instanceof List<?> items && type.isArray()) {
            Object array = Array.newInstance(type.getComponentType(), items.size());
            for (int index = 0; index < items.size(); index++) {
                Array.set(array, index, bindValue(items.get(index), type.getComponentType()));
            }
            return array;
        }
        if (json instanceof List<?> items) {
            List<Object> values = bindItems(items, getTypeArgument(genericType, 0));
            return Set.class.isAssignableFrom(type) ? new LinkedHashSet<>(values) : values;
        }
        if (json instanceof Map<?, ?> members && type.isAssignableFrom(LinkedHashMap.class)) {
            Map<Object, Object> values = new LinkedHashMap<>();
            for (Map.Entry<?, ?> member : members.entrySet()) {
                values.put(
                        bindValue(member.getKey(), getTypeArgument(genericType, 0)),
                        bindValue(member.getValue(), getTypeArgument(genericType, 1)));
            }
            return values;
        }
        if (json instanceof Map<?, ?> members) {
            return type.isRecord() ? bindRecord(members, type) : bindFields(members, type);
        }
        return bindScalar(json, type);
    }

    private List<Object> bindItems(List<?> items, Type itemType) throws ReflectiveOperationException {
        List<Object> values = new ArrayList<>();
        for (Object item : items) {
            values.add(bindValue(item, itemType));
        }
        return values;
    }

    private static Type getTypeArgument(Type type, int index) {
        return type instanceof ParameterizedType generic ? generic.getActualTypeArguments()[index] : Object.class;
    }

    private static Object bindScalar(Object json, Class<?> type) throws ReflectiveOperationException {
        String text = json.toString();
        if (type == Object.class) {
            return json instanceof Number ? MessageSnapshot.parseScalar(text) : json;
        }
        if (type.isEnum()) {
            return Arrays.stream(type.getEnumConstants())
                    .filter(constant -> ((Enum<?>) constant).name().equals(text))
                    .findFirst()
                    .orElseThrow(() -> new IllegalArgumentException(type.getName() + " has no constant " + text));
        }
        if (type.getPackageName().equals("java.time")) {
            return type.getMethod("parse", CharSequence.class).invoke(null, text);
        }
        Function<String, Object> parser = PARSERS.get(ObjectHelper.convertPrimitiveTypeToWrapperType(type));
        if (parser == null) {
            throw new IllegalArgumentException(type.getName() + " needs a mapping of its fields, not " + text);
        }
        return parser.apply(text);
    }

    private Object bindRecord(Map<?, ?> members, Class<?> type) throws ReflectiveOperationException {
        requireFields(members, type);
        RecordComponent[] components = type.getRecordComponents();
        Object[] arguments = new Object[components.length];
        for (int index = 0; index < components.length; index++) {
            arguments[index] = bindValue(members.get(components[index].getName()), components[index].getGenericType());
        }
        Constructor<?> constructor = type.getDeclaredConstructor(
                Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
        constructor.setAccessible(true);
        return constructor.newInstance(arguments);
    }

    /** A field that {@code members} omits, and that has the class of an enclosing object, refers to that object. */
    private Object bindFields(Map<?, ?> members, Class<?> type) throws ReflectiveOperationException {
        requireFields(members, type);
        Object object = createInstance(type);
        enclosingObjects.push(object);
        for (Field field : listFields(type)) {
            field.setAccessible(true);
            if (members.containsKey(field.getName())) {
                field.set(object, bindValue(members.get(field.getName()), field.getGenericType()));
            } else if (field.getType() != type && field.get(object) == null) {
                field.set(object, findEnclosingObject(field.getType()));
            }
        }
        return enclosingObjects.pop();
    }

    private Object findEnclosingObject(Class<?> type) {
        return enclosingObjects.stream()
                .filter(object -> object.getClass() == type)
                .findFirst()
                .orElse(null);
    }

    private static void requireFields(Map<?, ?> members, Class<?> type) {
        List<String> names = listFields(type).stream().map(Field::getName).toList();
        for (Object name : members.keySet()) {
            if (!names.contains(name)) {
                throw new IllegalArgumentException(type.getName() + " has no field " + name + "; it has " + names);
            }
        }
    }

    private static List<Field> listFields(Class<?> type) {
        List<Field> fields = new ArrayList<>();
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            fields.addAll(List.of(owner.getDeclaredFields()));
        }
        fields.removeIf(field -> Modifier.isStatic(field.getModifiers()));
        return fields;
    }

    /** Calls the constructor without parameters. A class that has none is created as deserialization would. */
    private static Object createInstance(Class<?> type) throws ReflectiveOperationException {
        if (Modifier.isAbstract(type.getModifiers())) {
            throw new IllegalArgumentException(type.getName() + " is abstract, so a body cannot be bound to it");
        }
        if (Arrays.stream(type.getDeclaredConstructors()).anyMatch(candidate -> candidate.getParameterCount() == 0)) {
            return ReflectionUtils.newInstance(type);
        }
        // By name, because the compiler warns about a reference to this class.
        Class<?> factoryClass = Class.forName("sun.reflect.ReflectionFactory");
        Object factory = factoryClass.getMethod("getReflectionFactory").invoke(null);
        Object constructor = factoryClass
                .getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                .invoke(factory, type, Object.class.getConstructor());
        return ((Constructor<?>) constructor).newInstance();
    }
}
