package camelkit.servers;

import com.eclipsesource.json.Json;
import com.eclipsesource.json.JsonArray;
import com.eclipsesource.json.JsonObject;
import com.eclipsesource.json.JsonValue;
import jakarta.activation.DataHandler;
import jakarta.mail.Address;
import jakarta.mail.Header;
import jakarta.mail.Message;
import jakarta.mail.MessagingException;
import jakarta.mail.Multipart;
import jakarta.mail.Part;
import jakarta.mail.Session;
import jakarta.mail.internet.ContentType;
import jakarta.mail.internet.InternetAddress;
import jakarta.mail.internet.MimeBodyPart;
import jakarta.mail.internet.MimeMessage;
import jakarta.mail.internet.MimeMultipart;
import jakarta.mail.internet.MimeUtility;
import jakarta.mail.util.ByteArrayDataSource;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import java.util.Properties;

/**
 * Converts between MIME messages and JSON. A part has {@code content} in Base64 and a {@code contentType}. A mail is a
 * part with {@code headers} and {@code attachments}, which are parts with a {@code file} name.
 */
final class MimeCodec {
    private static final String CHARSET = "UTF-8";
    private static final String DEFAULT_SENDER = "sender@example.com";

    private MimeCodec() {}

    /** Returns the message that a mail client would send for {@code mail}. */
    static MimeMessage buildMail(JsonObject mail) throws MessagingException, IOException {
        Properties properties = new Properties();
        properties.setProperty("mail.from", DEFAULT_SENDER); // avoids a look-up of the host name for the Message-ID
        Session session = Session.getInstance(properties);
        MimeMessage message = new MimeMessage(session);
        JsonArray attachments = mail.get("attachments").asArray();
        if (attachments.isEmpty()) {
            fillPart(message, mail);
        } else {
            Multipart parts = new MimeMultipart();
            parts.addBodyPart(fillPart(new MimeBodyPart(), mail));
            for (JsonValue attachment : attachments) {
                parts.addBodyPart(fillPart(new MimeBodyPart(), attachment.asObject()));
            }
            message.setContent(parts);
        }
        message.setFrom(DEFAULT_SENDER);
        message.setRecipients(Message.RecipientType.TO, "recipient@example.com");
        message.setSentDate(new Date());
        message.saveChanges();
        for (JsonObject.Member header : mail.get("headers").asObject()) {
            message.setHeader(
                    header.getName(),
                    encodeHeader(header.getName(), header.getValue().asString()));
        }
        ByteArrayOutputStream encoded = new ByteArrayOutputStream();
        message.writeTo(encoded);
        return new MimeMessage(session, new ByteArrayInputStream(encoded.toByteArray()));
    }

    private static <T extends Part> T fillPart(T part, JsonObject source) throws MessagingException {
        byte[] content = Base64.getDecoder().decode(source.get("content").asString());
        part.setDataHandler(new DataHandler(
                new ByteArrayDataSource(content, source.get("contentType").asString())));
        if (source.get("file") != null) {
            part.setFileName(source.get("file").asString());
            part.setHeader("Content-Transfer-Encoding", "base64");
        }
        return part;
    }

    private static String encodeHeader(String name, String value) throws MessagingException, IOException {
        if (!name.matches("(?i)From|Sender|To|Cc|Bcc|Reply-To")) {
            return MimeUtility.fold(name.length() + 2, MimeUtility.encodeText(value, CHARSET, null));
        }
        InternetAddress[] addresses = InternetAddress.parseHeader(value, false);
        for (InternetAddress address : addresses) {
            address.setPersonal(address.getPersonal(), CHARSET);
        }
        return InternetAddress.toString(addresses);
    }

    /**
     * Returns {@code message} decoded, with its envelope: the {@code sender}, the {@code recipients}, and those that
     * only the envelope or only the headers have, as {@code blindRecipients} and {@code missingRecipients}.
     */
    static JsonObject describeMail(MimeMessage message, String sender, List<String> recipients)
            throws MessagingException, IOException {
        JsonObject headers = Json.object();
        for (Header header : Collections.list(message.getAllHeaders())) {
            String value = MimeUtility.unfold(message.getHeader(header.getName(), ", "));
            headers.set(header.getName(), MimeUtility.decodeText(value));
        }
        List<String> visibleRecipients = new ArrayList<>();
        for (Message.RecipientType type : List.of(Message.RecipientType.TO, Message.RecipientType.CC)) {
            for (Address address : message.getRecipients(type) == null ? new Address[0] : message.getRecipients(type)) {
                InternetAddress mailbox = (InternetAddress) address;
                for (InternetAddress member :
                        mailbox.isGroup() ? mailbox.getGroup(false) : new InternetAddress[] {mailbox}) {
                    visibleRecipients.add(member.getAddress());
                }
            }
        }
        JsonObject mail = Json.object()
                .add("content", "")
                .add("contentType", message.getContentType())
                .add("attachments", Json.array())
                .add("headers", headers)
                .add("sender", sender)
                .add("recipients", String.join(", ", recipients))
                .add("blindRecipients", joinDifference(recipients, visibleRecipients))
                .add("missingRecipients", joinDifference(visibleRecipients, recipients));
        collectParts(message, mail);
        return mail;
    }

    private static String joinDifference(List<String> addresses, List<String> excluded) {
        return String.join(
                ", ",
                addresses.stream()
                        .filter(address -> excluded.stream().noneMatch(address::equalsIgnoreCase))
                        .sorted()
                        .toList());
    }

    /** Adds {@code part} to {@code mail}. Of alternative bodies the last remains, which is the one that a client shows. */
    private static void collectParts(Part part, JsonObject mail) throws MessagingException, IOException {
        if (part.isMimeType("multipart/*")) {
            Multipart parts = (Multipart) part.getContent();
            for (int index = 0; index < parts.getCount(); index++) {
                collectParts(parts.getBodyPart(index), mail);
            }
            return;
        }
        JsonObject description = Json.object()
                .add(
                        "content",
                        Base64.getEncoder().encodeToString(part.getInputStream().readAllBytes()))
                .add("contentType", MimeUtility.unfold(part.getContentType()));
        String charset = new ContentType(part.getContentType()).getParameter("charset");
        if (charset != null) {
            description.add("charset", MimeUtility.javaCharset(charset));
        }
        if (part.getFileName() == null) {
            mail.remove("charset").merge(description);
        } else {
            mail.get("attachments").asArray().add(description.add("file", MimeUtility.decodeText(part.getFileName())));
        }
    }
}
