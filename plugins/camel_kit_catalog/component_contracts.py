"""What some components require of a message. Camel's catalog does not say it; the components' source does."""

from typing import NamedTuple


class SendRequirement(NamedTuple):
    """A producer cannot deliver a message unless one of `options` or `headers` is set.

    The first of each supplies the value, but see `has_value_header`.
    The others select an operation that may not need it.
    """

    subject: str
    options: tuple[str, ...]
    headers: tuple[str, ...]
    path_suffix: str = ""  # the requirement applies only to a destination with this suffix
    default_value: str = ""  # an option with this value counts as unset
    has_value_header: bool = True  # if false, no header supplies the value, and all of `headers` select an operation

    def describe_failure(self, scheme: str) -> str:
        return f"the real {scheme} component cannot deliver a message that has no {self.subject}"

    def describe_fix(self) -> str:
        choices = [
            *(f"the option {name}" for name in self.options[:1]),
            *(f"the header {name}" for name in self.headers[:1] if self.has_value_header),
        ]
        return f"set {' or '.join(choices)}"


# The header that holds an object's name, on a consumed message and for a producer.
OBJECT_NAME_HEADERS = frozendict(
    {
        "aws2-s3": "CamelAwsS3Key",
        "azure-storage-blob": "CamelAzureStorageBlobBlobName",
        "google-storage": "CamelGoogleCloudStorageObjectName",
        "minio": "CamelMinioObjectName",
    }
)

SEND_REQUIREMENTS = frozendict(
    {
        "aws2-kinesis": SendRequirement(
            "partition key", (), ("CamelAwsKinesisPartitionKey", "CamelAwsKinesisPartitionKeys")
        ),
        "aws2-s3": SendRequirement(
            "key", ("keyName", "operation"), (OBJECT_NAME_HEADERS["aws2-s3"], "CamelAwsS3Operation")
        ),
        "aws2-sqs": SendRequirement(
            "message group",
            ("messageGroupIdStrategy", "operation"),
            ("CamelAwsSqsOperation",),
            path_suffix=".fifo",
            has_value_header=False,
        ),
        "azure-storage-blob": SendRequirement(
            "operation", ("operation",), ("CamelAzureStorageBlobOperation",), default_value="listBlobContainers"
        ),
        "google-storage": SendRequirement(
            "object name",
            ("objectName", "operation"),
            (OBJECT_NAME_HEADERS["google-storage"], "CamelGoogleCloudStorageOperation"),
        ),
        "minio": SendRequirement(
            "key", ("keyName", "operation"), (OBJECT_NAME_HEADERS["minio"], "CamelMinioOperation")
        ),
        "mongodb": SendRequirement("operation", ("operation",), ("CamelMongoDbOperation",)),
    }
)
