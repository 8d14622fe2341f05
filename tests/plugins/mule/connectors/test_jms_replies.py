"""A migrated `jms:listener` answers at `JMSReplyTo`, as Mule does, unless its response has `ignoreReplyTo`."""

import pytest

from camel_kit_design.model import Example, ExampleMessage, MessageBody
from camel_kit_mule.connectors.planner import build_plan
from camel_kit_mule.drafting.design import format_design
from tests.support.defaults import format_route, open_defaults
from tests.support.mule import write_application

APPLICATION = """
<jms:config name="broker"><jms:active-mq-connection/></jms:config>
<flow name="main">
  <jms:listener config-ref="broker" destination="in">{}</jms:listener>
  <jms:publish config-ref="broker" destination="out"/>
</flow>
"""


def plan_application(root, response):
    return build_plan(write_application(root / "mule", APPLICATION.format(response)))


@pytest.mark.parametrize(("response", "expected"), [("", None), ('<jms:response ignoreReplyTo="true"/>', "true")])
def test_route_disables_reply_only_if_mule_does(tmp_path, response, expected):
    message = ExampleMessage(MessageBody("text", "1"))
    examples = {"main": [Example("one", "main/one", "one", 0, "", (message,), expect={"out": (message,)})]}
    defaults = open_defaults(tmp_path, format_design(plan_application(tmp_path, response), "shop", examples, set(), []))
    flow = defaults.design.flows["main"]
    route = defaults.patch_route(flow, format_route(flow.source, f"to: {flow.sinks['out']}"))
    options = defaults.create_scope(flow, route).usage.endpoints[0].options
    assert options["acknowledgementModeName"] == "CLIENT_ACKNOWLEDGE"
    assert options.get("disableReplyTo") == expected


def test_response_with_own_body_is_deviation(tmp_path):
    [deviation] = plan_application(tmp_path, "<jms:response><jms:body>done</jms:body></jms:response>").deviations
    assert "the reply is the flow's last message" in deviation.reason
