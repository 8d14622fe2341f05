package camelkit.core;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonValue;
import java.nio.charset.Charset;
import java.util.Base64;
import java.util.List;

/** The attachments of a mail, which a snapshot has in its metadata as a JSON array. Each is a snapshot of a file. */
public final class Attachments {
    public static final String METADATA_KEY = "attachments";

    private Attachments() {}

    public static List<MessageSnapshot> list(MessageSnapshot mail) {
        return Json.parse(mail.metadata.getOrDefault(METADATA_KEY, "[]")).asArray().values().stream()
                .map(JsonValue::asObject)
                .map(json -> {
                    MessageSnapshot attachment =
                            new MessageSnapshot().withMetadata("file", json.getString("file", null));
                    attachment.setBody(json.getString("kind", null), json.getString("text", ""));
                    attachment.charset = Charset.forName(json.getString("charset", "UTF-8"));
                    return attachment;
                })
                .toList();
    }

    /** Stores {@code attachments} in the metadata of {@code mail}, unless there are none. */
    public static void store(MessageSnapshot mail, List<MessageSnapshot> attachments) {
        JsonArray array = Json.array();
        attachments.forEach(attachment -> array.add(Json.object()
                .add("file", attachment.metadata.get("file"))
                .add("kind", "binary")
                .add("charset", attachment.charset.name())
                .add("text", Base64.getEncoder().encodeToString(attachment.bytes))));
        mail.withMetadata(METADATA_KEY, array.isEmpty() ? null : array);
    }
}
