"""The Kafka serializer and deserializer that a run generates."""
