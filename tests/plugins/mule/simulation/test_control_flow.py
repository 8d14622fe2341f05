import pytest

from camel_kit_mule.simulation.oracle import SimulationError

POST = '<http:request config-ref="client" method="POST" path="/stock" doc:name="post"/>'
CHOICE = """
<choice doc:name="choice">
  <when expression="payload.flag" doc:name="when"><set-payload value="yes"/></when>
  <otherwise doc:name="otherwise"><set-payload value="no"/></otherwise>
</choice>
"""


def test_transform_parts_see_incoming_event(simulate):
    result = simulate(
        """<ee:transform>
          <ee:message>
            <ee:set-payload>output json --- {total: payload.price * 2, old: vars.price}</ee:set-payload>
          </ee:message>
          <ee:variables><ee:set-variable variableName="price" resource="price.dwl"/></ee:variables>
        </ee:transform>
        <remove-variable variableName="draft"/>""",
        "given: {body: {price: 4}, variables: {price: 1, draft: true, kept: a}}",
        files={"src/main/resources/price.dwl": "output application/java --- payload.price"},
    )

    assert result.reply == {"body": {"total": 8, "old": 1}, "variables": {"price": 4, "draft": None}}


def test_templates_resolve_expressions_and_properties(simulate):
    result = simulate(
        """<set-variable variableName="name" value="${prefix}-#[1 + 1]"/>
        <parse-template location="letter.txt"/>""",
        others='<global-property name="prefix" value="A"/>',
        files={"src/main/resources/letter.txt": "Dear #[vars.name], \\#[sic]"},
    )

    assert result.reply["body"] == "Dear A-2, #[sic]"


@pytest.mark.parametrize(("flag", "branch"), [("true", "when"), ("'TRUE'", "when"), ("null", "otherwise")])
def test_choice_coerces_condition(simulate, flag, branch):
    result = simulate(CHOICE, f"given: {{body: {{flag: {flag}}}}}")

    assert result.reply["body"] == ("yes" if branch == "when" else "no")
    assert result.proven == {"choice", branch}


def test_path_signature_depends_only_on_branches(simulate):
    signatures = [
        simulate(CHOICE, f"given: {{body: {{flag: {flag}}}}}").expectation.path_signature
        for flag in ("true", "'true'", "false")
    ]

    assert signatures[0] == signatures[1] != signatures[2]


def test_flow_reference_with_target_keeps_payload_and_variables(simulate):
    result = simulate(
        '<flow-ref name="price" target="price" targetValue="#[payload + 1]"/>',
        "given: {body: order}",
        others='<flow name="price"><set-variable variableName="a" value="b"/><set-payload value="#[4]"/></flow>',
    )

    assert result.reply == {"body": "order", "variables": {"price": 5}}


def test_stubbed_flow_is_counted_and_not_proven(simulate):
    result = simulate(
        '<flow-ref name="price" doc:name="call"/>',
        "given: {body: order}, replies: {price: {variables: {price: 9}}}",
        others='<sub-flow name="price"><set-payload value="real" doc:name="inner"/></sub-flow>',
    )

    assert result.example["expect"] == {
        "price": {"body": "order"},
        "reply": {"body": "order", "variables": {"price": 9}},
    }
    assert result.proven == {"call"}


def test_foreach_keeps_variables_and_restores_payload(simulate):
    result = simulate(
        f"""<foreach collection="#[payload.items]" batchSize="2">
          <set-variable variableName="last" value="#[vars.counter]"/>{POST}
        </foreach>""",
        "given: {body: {items: [1, 2, 3]}}",
    )

    assert [message["body"] for message in result.example["expect"]["stock"]] == [[1, 2], [3]]
    assert result.example["replies"] == {"stock": {"status": 200, "body": {}}}
    assert result.reply == {"body": {"items": [1, 2, 3]}, "variables": {"last": 2}}


def test_foreach_keeps_dates_of_java_items(simulate):
    result = simulate(
        """<foreach collection="#[[{day: |2020-02-28|}]]">
          <set-variable variableName="day" value="#[payload.day as String {format: 'dd.MM.'}]"/>
        </foreach>"""
    )

    assert result.reply["variables"] == {"day": "28.02."}


def test_parallel_foreach_collects_messages_and_discards_variables(simulate):
    result = simulate(
        f"""<parallel-foreach>{POST}<set-variable variableName="a" value="b"/></parallel-foreach>
        <set-payload value="#[payload.payload.ok]"/>""",
        "given: {body: [{id: 1}, {id: 2}]}, replies: {stock: {body: {ok: true}}}",
    )

    assert result.reply == {"body": [True, True]}
    assert result.example["unordered"] == ["stock"]


def test_scatter_gather_merges_variables(simulate):
    result = simulate(
        """<scatter-gather>
          <route><set-variable variableName="both" value="a"/><set-payload value="first"/></route>
          <route><set-variable variableName="both" value="b"/><set-variable variableName="one" value="c"/></route>
        </scatter-gather>
        <set-payload value="#[payload..payload]"/>""",
        "given: {body: original}",
    )

    assert result.reply == {"body": ["first", "original"], "variables": {"both": ["a", "b"], "one": "c"}}


def test_reply_omits_body_that_has_mule_messages(simulate):
    route = '<route><set-variable variableName="{0}" value="{0}"/></route>'

    result = simulate(f"<scatter-gather>{route.format('a')}{route.format('b')}</scatter-gather>")

    assert result.reply == {"variables": {"a": "a", "b": "b"}}


def test_async_hides_its_changes_and_errors(simulate):
    result = simulate(
        f'<async><set-payload value="copy"/>{POST}<raise-error type="APP:LOST"/></async>', "given: {body: a}"
    )

    assert result.example["expect"] == {
        "stock": {"method": "POST", "path": "/stock", "body": "copy"},
        "reply": {"body": "a"},
    }


def test_proven_elements_exclude_loggers_and_unread_results(simulate):
    result = simulate(
        """<http:listener config-ref="server" path="/a" doc:name="listener"/>
        <set-payload value="lost" doc:name="overwritten"/>
        <set-variable variableName="logged" value="x" doc:name="logged"/>
        <set-variable variableName="used" value="y" doc:name="used"/>
        <choice><when expression="#[true]"><logger message="#[vars.logged]" doc:name="logger"/></when></choice>
        <set-payload value="#[vars.used]" doc:name="result"/>"""
    )

    assert result.proven == {"listener", "used", "result"}


@pytest.mark.parametrize(
    ("steps", "inputs", "reason"),
    [
        (CHOICE, "given: {body: {flag: 1}}", r"choice at src/main/mule/main.xml:3: .* neither a boolean nor null"),
        ('<flow-ref name="main"/>', "given: {}", "nested calls"),
        (
            f'<until-successful maxRetries="9999">{POST}</until-successful>',
            "given: {}, replies: {stock: {status: 500}}",
            "steps",
        ),
        ("<foreach><logger/></foreach>", "given: {body: {a: 1}}", "not a Java, JSON or CSV array"),
        ("""<set-payload value="#[app.name]"/>""", "given: {}", "set-payload at"),
        ("""<logger message="#[1 / 0]"/>""", "given: {}", "the message cannot be evaluated"),
        (f"<parallel-foreach><logger/></parallel-foreach>{POST}", "given: {body: [1]}", "a Mule message inside"),
        (
            f"<parallel-foreach>{POST}</parallel-foreach><set-payload value='a'/>",
            "given: {body: [1, 2]}, replies: {stock: [{body: a}, {body: b}]}",
            "order of its different replies",
        ),
        (
            '<http:listener config-ref="server" path="/a"/><set-payload value="#[attributes.remoteAddress]"/>',
            "given: {}",
            "attributes.remoteAddress",
        ),
        (
            '<scripting:execute engine="groovy"><scripting:code>return 1</scripting:code></scripting:execute>',
            "given: {}",
            "single statement",
        ),
    ],
)
def test_simulation_refuses_uncertain_outcome(simulate, steps, inputs, reason):
    with pytest.raises(SimulationError, match=reason):
        simulate(steps, inputs)


@pytest.mark.parametrize(
    "script",
    [
        "{ids: (payload.items default []) map $.id}",
        "%dw 2.0\noutput json\nfun list(items) = items map((item) -> item.id)\n---\nlist(payload.items)",
        "output xml --- ids: {(payload.items filter ($.id > 0) map {id: $.id})}",
    ],
)
def test_mapping_is_proven_only_if_it_iterates_over_an_item(simulate, script):
    payload = f"<ee:set-payload>{script}</ee:set-payload>"
    steps = f'<ee:transform doc:name="a"><ee:message>{payload}</ee:message></ee:transform>'

    assert simulate(steps, "given: {body: {items: []}}").proven == set()
    assert simulate(steps, "given: {body: {items: [{id: 1}]}}").proven == {"a"}


def test_value_that_any_text_matches_proves_nothing(simulate):
    result = simulate(
        '<set-variable doc:name="a" variableName="a" value="#[correlationId]"/>'
        '<set-payload doc:name="b" value="#[correlationId]"/>'
    )

    assert result.reply == {"body": "@ignore@", "variables": {"a": "@ignore@"}}
    assert result.proven == set()
