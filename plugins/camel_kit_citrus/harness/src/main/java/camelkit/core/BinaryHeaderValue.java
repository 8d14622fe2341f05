package camelkit.core;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.HexFormat;

/** A header value whose bytes are not text, such as a number that Camel wrote to a Kafka record. */
public record BinaryHeaderValue(byte[] bytes) {
    /** Returns {@code bytes} as a string if they are UTF-8 text, and otherwise as a binary value. */
    public static Object decode(byte[] bytes) {
        MessageSnapshot content = new MessageSnapshot();
        content.bytes = bytes;
        return content.isText() ? new String(bytes, UTF_8) : new BinaryHeaderValue(bytes);
    }

    /** Returns whether the bytes are {@code number} as a big-endian int, long or double. */
    public boolean encodesNumber(Number number) {
        boolean isWholeNumber = number.doubleValue() == number.longValue();
        return bytes.length == Double.BYTES && ByteBuffer.wrap(bytes).getDouble() == number.doubleValue()
                || (bytes.length == Integer.BYTES || bytes.length == Long.BYTES)
                        && isWholeNumber
                        && new BigInteger(bytes).longValue() == number.longValue();
    }

    @Override
    public String toString() {
        return "binary 0x" + HexFormat.of().formatHex(bytes);
    }
}
