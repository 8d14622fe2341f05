"""The built-in fixtures: real files, HTTP servers, databases and JMS brokers for the generated tests."""

from camel_kit_core import hookimpl
lazy from camel_kit_citrus.fixtures import FixtureDescriptor
lazy from camel_kit_fixtures.accounts import FTP_FIXTURE, MAIL_FIXTURE, SFTP_FIXTURE
lazy from camel_kit_fixtures.file import FILE_FIXTURE
lazy from camel_kit_fixtures.http import HTTP_SERVER_FIXTURE, REST_CLIENT_FIXTURE
lazy from camel_kit_fixtures.jdbc import EMPTY_DATABASE_FIXTURE, JDBC_FIXTURE
lazy from camel_kit_fixtures.jms import JMS_FIXTURE
lazy from camel_kit_fixtures.kafka import KAFKA_FIXTURE
lazy from camel_kit_fixtures.soap import SOAP_FIXTURE


@hookimpl
def register_fixtures() -> list[FixtureDescriptor]:
    # Both HTTP fixtures serve netty-http, and the harness offers an endpoint to the earlier one first.
    return [
        FILE_FIXTURE,
        SFTP_FIXTURE,
        FTP_FIXTURE,
        MAIL_FIXTURE,
        REST_CLIENT_FIXTURE,
        HTTP_SERVER_FIXTURE,
        JDBC_FIXTURE,
        EMPTY_DATABASE_FIXTURE,
        JMS_FIXTURE,
        KAFKA_FIXTURE,
        SOAP_FIXTURE,
    ]
