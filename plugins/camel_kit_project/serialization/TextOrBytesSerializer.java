package com.example.kafka;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import org.apache.camel.StreamCache;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serializer;

/**
 * The inverse of {@link TextOrBytesDeserializer}: writes bytes unchanged, and any other object as UTF-8 text. With
 * {@code ByteArraySerializer}, Camel would encode text in the exchange's charset, which an HTTP response can change.
 */
public class TextOrBytesSerializer implements Serializer<Object> {
    @Override
    public byte[] serialize(String topic, Object data) {
        if (data == null || data instanceof byte[]) {
            return (byte[]) data;
        }
        if (!(data instanceof StreamCache cache)) {
            return data.toString().getBytes(StandardCharsets.UTF_8);
        }
        try {
            var output = new ByteArrayOutputStream();
            cache.writeTo(output);
            return output.toByteArray();
        } catch (IOException cause) {
            throw new SerializationException("Cannot read the stream cache of a record for topic " + topic, cause);
        }
    }
}
