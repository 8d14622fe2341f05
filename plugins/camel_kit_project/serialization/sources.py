"""The sources of the Kafka serializer and deserializer, for a project whose routes name them."""

import re
from pathlib import Path
lazy from collections.abc import Collection

SERIALIZER_CLASS = "com.example.kafka.TextOrBytesSerializer"
DESERIALIZER_CLASS = "com.example.kafka.TextOrBytesDeserializer"
_CLASS_OPTION = rf"\w+=(?:{re.escape(SERIALIZER_CLASS)}|{re.escape(DESERIALIZER_CLASS)})"
_CLASS_OPTIONS = re.compile(rf"&{_CLASS_OPTION}|\?{_CLASS_OPTION}(?:&{_CLASS_OPTION})*+(?!&)")


def build_serialization_sources(used_classes: Collection[str]) -> dict[str, str]:
    """Return the sources by their paths in the project. Each is "" if `used_classes` has neither class."""
    is_used = SERIALIZER_CLASS in used_classes or DESERIALIZER_CLASS in used_classes
    return {
        f"src/main/java/com/example/kafka/{name}": Path(__file__).with_name(name).read_text("utf-8") if is_used else ""
        for name in ("TextOrBytesSerializer.java", "TextOrBytesDeserializer.java")
    }


def remove_serialization_options(text: str) -> str:
    """Return `text` without the URI options that name the classes. For valid UTF-8, those equal Camel's defaults."""
    return _CLASS_OPTIONS.sub("", text)
