import json
import re

STORE = '<os:object-store name="orders"/>'
RETRIEVE = '<os:retrieve key="#[payload.id]" objectStore="orders" doc:name="retrieve"/>'
ROW = {"store_name": "orders", "entry_key": "A-1", "entry_value": '{"count":2}'}
FILES = '<file:config name="files"><file:connection workingDir="data"/></file:config>'


def test_object_store_entry_is_expected_as_row(simulate):
    result = simulate(
        """<set-payload value="#[{id: uuid(), count: payload.count}]" doc:name="mapping"/>
        <os:store key="#[payload.id]" objectStore="orders" doc:name="store"/><set-payload value="done"/>""",
        "given: {body: {count: 2}}",
        others=STORE,
    )

    row = result.example["database"]["after"]["object_store"]
    pattern = re.fullmatch(r"@matches\('(.*)'\)@", row["entry_value"])[1]
    assert re.fullmatch(pattern, '{"id":"0f8fad5b-d9cb-469f-a165-70867728950e","count":2}')
    assert not re.fullmatch(pattern, '{"id":"0f8fad5b-d9cb-469f-a165-70867728950e","count":3}')
    assert result.proven == {"mapping", "store"}


def test_object_store_is_read_from_rows(simulate):
    database = f"database: {{before: {{object_store: [{json.dumps(ROW)}]}}}}"

    hit, miss = (
        simulate(RETRIEVE, f"given: {{body: {{id: {key}}}}}, {database}", others=STORE) for key in ("A-1", "B")
    )

    assert (hit.reply, hit.proven) == ({"body": {"count": 2}}, {"retrieve"})
    assert "OS:KEY_NOT_FOUND" in miss.example["expect"]["error"]["message"]
    assert hit.example["database"]["after"] == miss.example["database"]["after"] == {"object_store": ROW}


def test_file_operations_read_reply_and_keep_payload(simulate):
    result = simulate(
        """<file:read config-ref="files" path="in.csv"/>
        <foreach>
          <file:write config-ref="files" path="out.txt"><file:content>#[payload.sku]</file:content></file:write>
        </foreach>""",
        r'given: {}, replies: {read-in-csv: {body: "sku\nA\nB\n"}}',
        others=FILES,
    )

    assert result.example["expect"] == {
        "read-in-csv": {"file": "in.csv"},
        "write-out-txt": [{"file": "out.txt", "body": "A"}, {"file": "out.txt", "body": "B"}],
        "reply": {"body": "sku\nA\nB\n"},
    }


def test_request_parameters_are_java_values_for_xml_payload(simulate):
    result = simulate(
        """<http:request config-ref="client" path="/stock">
          <http:query-params>#[{sku: payload.order.sku, shop: 'A'}]</http:query-params>
        </http:request>""",
        "given: {body: <order><sku>A1</sku></order>}",
    )

    assert result.example["expect"]["stock"]["path"] == "/stock?sku=A1&shop=A"


def test_literal_secret_does_not_reach_example(simulate):
    result = simulate(
        """<http:request config-ref="client" path="/stock">
          <http:headers>#[{client_secret: "q8Zr2mXv7LpT"}]</http:headers>
        </http:request>"""
    )

    assert result.example["expect"]["stock"]["headers"]["client_secret"].startswith("dummy")
