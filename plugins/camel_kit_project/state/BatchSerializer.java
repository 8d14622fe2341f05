package com.example.state;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InvalidObjectException;
import java.io.NotSerializableException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.io.Serializable;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.lang.reflect.RecordComponent;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.StreamCache;
import org.apache.camel.WrappedFile;
import org.apache.camel.converter.stream.InputStreamCache;
import org.apache.camel.support.DefaultExchange;

/**
 * Java serialization that also accepts, at any depth, exchanges, messages, stream caches, files, and records and other
 * objects that are not {@link Serializable}. Their transient fields are omitted. An instance is not thread-safe.
 */
final class BatchSerializer {
    private final CamelContext camelContext;
    private final Set<Object> enclosingObjects = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Replaces an object that is not serializable. {@code content} is its serialized state. */
    private record StoredObject(Class<?> type, byte[] content) implements Serializable {}

    private record MessageState(Object body, Map<String, Object> headers) implements Serializable {}

    private record ExchangeState(String id, MessageState message, Map<String, Object> properties)
            implements Serializable {}

    BatchSerializer(CamelContext camelContext) {
        this.camelContext = camelContext;
    }

    /** Serializes {@code value}, or throws a {@link NotSerializableException} that names the class and the cause. */
    byte[] serialize(Object value) throws IOException {
        var content = new ByteArrayOutputStream();
        try (var output = new ObjectOutputStream(content) {
            {
                enableReplaceObject(true);
            }

            @Override
            protected Object replaceObject(Object object) throws IOException {
                return object instanceof Serializable ? object : storeObject(object);
            }
        }) {
            output.writeObject(value);
        }
        return content.toByteArray();
    }

    Object deserialize(byte[] content) throws IOException, ClassNotFoundException {
        try (var input = new ObjectInputStream(new ByteArrayInputStream(content)) {
            {
                enableResolveObject(true);
            }

            @Override
            protected Class<?> resolveClass(ObjectStreamClass type) throws IOException, ClassNotFoundException {
                Class<?> resolved = camelContext.getClassResolver().resolveClass(type.getName());
                return resolved == null ? super.resolveClass(type) : resolved;
            }

            @Override
            protected Object resolveObject(Object object) throws IOException {
                try {
                    return object instanceof StoredObject stored ? restoreObject(stored) : object;
                } catch (ReflectiveOperationException | IllegalArgumentException e) {
                    throw new InvalidObjectException(e.toString());
                }
            }
        }) {
            return input.readObject();
        }
    }

    private Object storeObject(Object object) throws IOException {
        if (!enclosingObjects.add(object)) {
            throw new NotSerializableException(
                    object.getClass().getName() + " is not Serializable and refers to itself");
        }
        try {
            if (object instanceof Exchange exchange) {
                loadFiles(exchange.getProperty(Exchange.GROUPED_EXCHANGE), exchange);
                var state = new ExchangeState(
                        exchange.getExchangeId(),
                        getMessageState(exchange.getMessage()),
                        selectValues(exchange.getAllProperties()));
                return new StoredObject(Exchange.class, serialize(state));
            } else if (object instanceof Message message) {
                return new StoredObject(Message.class, serialize(getMessageState(message)));
            } else if (object instanceof StreamCache stream) {
                var content = new ByteArrayOutputStream();
                stream.reset();
                stream.writeTo(content);
                stream.reset();
                return new StoredObject(StreamCache.class, serialize(content.toByteArray()));
            } else if (object instanceof WrappedFile) {
                return loadFiles(object, new DefaultExchange(camelContext));
            } else if (object instanceof Optional<?> optional) {
                return new StoredObject(Optional.class, serialize(optional.orElse(null)));
            } else if (object instanceof List<?> list && list.getClass().getClassLoader() == null) {
                return new ArrayList<>(list); // a view, such as a sublist
            }
            return new StoredObject(object.getClass(), serialize(readFields(object)));
        } finally {
            enclosingObjects.remove(object);
        }
    }

    private MessageState getMessageState(Message message) {
        if (message.getBody() instanceof WrappedFile || message.getBody() instanceof ArrayList) {
            message.setBody(loadFiles(message.getBody(), message.getExchange()));
        }
        return new MessageState(message.getBody(), selectValues(message.getHeaders()));
    }

    /**
     * Returns the content of {@code value} if it is a file, and replaces each file in a list with its content. The
     * consumer moves or deletes a file before the batch is complete.
     */
    @SuppressWarnings("unchecked")
    private Object loadFiles(Object value, Exchange exchange) {
        if (value instanceof WrappedFile) {
            return camelContext.getTypeConverter().convertTo(byte[].class, exchange, value);
        } else if (value instanceof ArrayList) {
            List<Object> list = (List<Object>) value;
            for (int index = 0; index < list.size(); index++) {
                list.set(index, loadFiles(list.get(index), exchange));
            }
        }
        return value;
    }

    /** Returns those {@code values} that are data, and not a part of Camel such as a consumer. */
    private Map<String, Object> selectValues(Map<String, Object> values) {
        Map<String, Object> selected = new LinkedHashMap<>();
        values.forEach((name, value) -> {
            boolean isInternal = name.startsWith("Camel") && value != null && !(value instanceof Serializable);
            if (name.equals(Exchange.GROUPED_EXCHANGE) || !isInternal && canSerialize(value)) {
                selected.put(name, value);
            }
        });
        return selected;
    }

    private boolean canSerialize(Object value) {
        try {
            serialize(value);
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    private static Map<String, Object> readFields(Object object) throws NotSerializableException {
        Class<?> type = object.getClass();
        String failure = type.getName() + " is not Serializable and its state is not accessible";
        if (type.isHidden() || type.getClassLoader() == null && type != Object.class) {
            throw new NotSerializableException(failure);
        }
        Map<String, Object> values = new LinkedHashMap<>();
        try {
            for (Map.Entry<String, Field> field : findFields(type).entrySet()) {
                values.put(field.getKey(), field.getValue().get(object));
            }
        } catch (IllegalAccessException e) {
            throw new NotSerializableException(failure);
        }
        return values;
    }

    /** Returns the fields that hold the state of a {@code type}, by their qualified names. */
    private static Map<String, Field> findFields(Class<?> type) {
        Map<String, Field> fields = new LinkedHashMap<>();
        for (Class<?> owner = type; owner != null; owner = owner.getSuperclass()) {
            for (Field field : owner.getDeclaredFields()) {
                if ((field.getModifiers() & (Modifier.STATIC | Modifier.TRANSIENT)) == 0) {
                    field.trySetAccessible();
                    fields.put(owner.getName() + "." + field.getName(), field);
                }
            }
        }
        return fields;
    }

    private Object restoreObject(StoredObject stored) throws IOException, ReflectiveOperationException {
        Object state = deserialize(stored.content);
        if (stored.type == Optional.class) {
            return Optional.ofNullable(state);
        } else if (state instanceof ExchangeState exchangeState) {
            Exchange exchange = createExchange(exchangeState.message);
            exchange.setExchangeId(exchangeState.id);
            exchangeState.properties.forEach(exchange::setProperty);
            return exchange;
        } else if (state instanceof MessageState messageState) {
            return createExchange(messageState).getMessage();
        } else if (state instanceof byte[] bytes) {
            return new InputStreamCache(bytes);
        }
        Map<?, ?> values = (Map<?, ?>) state;
        return stored.type.isRecord() ? createRecord(stored.type, values) : createObject(stored.type, values);
    }

    private Exchange createExchange(MessageState state) {
        Exchange exchange = new DefaultExchange(camelContext);
        exchange.getMessage().setBody(state.body);
        exchange.getMessage().getHeaders().putAll(state.headers);
        return exchange;
    }

    private static Object createRecord(Class<?> type, Map<?, ?> values) throws ReflectiveOperationException {
        RecordComponent[] components = type.getRecordComponents();
        Constructor<?> constructor = type.getDeclaredConstructor(
                Arrays.stream(components).map(RecordComponent::getType).toArray(Class<?>[]::new));
        constructor.setAccessible(true);
        return constructor.newInstance(Arrays.stream(components)
                .map(component -> values.get(type.getName() + "." + component.getName()))
                .toArray());
    }

    /** Creates a {@code type} as Java serialization does: none of its constructors runs. */
    private static Object createObject(Class<?> type, Map<?, ?> values) throws ReflectiveOperationException {
        // The JDK exports this class for serialization libraries. A direct reference causes a compiler warning.
        Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
        var constructor = (Constructor<?>) factory.getMethod(
                        "newConstructorForSerialization", Class.class, Constructor.class)
                .invoke(factory.getMethod("getReflectionFactory").invoke(null), type, Object.class.getConstructor());
        Object object = constructor.newInstance();
        for (Map.Entry<String, Field> field : findFields(type).entrySet()) {
            if (values.containsKey(field.getKey())) {
                field.getValue().set(object, values.get(field.getKey()));
            }
        }
        return object;
    }
}
