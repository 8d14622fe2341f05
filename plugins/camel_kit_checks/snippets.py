"""The code that a fix quotes, in the DSL of the file that it is for. A plugin's DSL gets the YAML form."""

from string import Template
from typing import NamedTuple


class Snippet(NamedTuple):
    """One piece of advice in each DSL. `$name` stands for a value, and `$$` for a dollar sign."""

    yaml: str
    java: str
    xml: str

    def format_for(self, dsl: str, **values: str) -> str:
        """Return the text for `dsl`, with `values` substituted."""
        return Template({"java": self.java, "xml": self.xml}.get(dsl, self.yaml)).substitute(values)


def format_option(dsl: str, name: str, value: str) -> str:
    """Return the code that gives a step's option `name` the `value`, in `dsl`."""
    if dsl == "java":
        argument = f"LoggingLevel.{value}" if name.endswith("LogLevel") else value
        return f"`.{name}({'' if value == 'true' else argument})`"
    return f'`{name}="{value}"`' if dsl == "xml" else f"`{name}: {value}`"


MARSHAL_JSON = Snippet("`- marshal: {json: {}}`", "`.marshal().json()`", "`<marshal><json/></marshal>`")
MARSHAL_XML = Snippet(
    "`- marshal: {jacksonXml: {}}`", "`.marshal().jacksonXml()`", "`<marshal><jacksonXml/></marshal>`"
)
REMOVE_HEADERS = Snippet('`- removeHeaders: {pattern: "*"}`', '`.removeHeaders("*")`', '`<removeHeaders pattern="*"/>`')
VALIDATE = Snippet(
    '`- validate: {simple: "$predicate"}`',
    '`.validate(simple("$predicate"))`',
    "`<validate><simple>$predicate</simple></validate>`",
)
PROCESS = Snippet(
    '`- process: {ref: "#class:$class_name"}`', "`.process(new $class_name())`", '`<process ref="#class:$class_name"/>`'
)
METHOD_CALL = Snippet(
    '`method: {beanType: $class_name, method: "$call"}`',
    '`method($class_name.class, "$call")`',
    '`<method beanType="$class_name" method="$call"/>`',
)
BOOLEAN_RESULT = Snippet(
    "`resultType: java.lang.Boolean`", "`Boolean.class` as the result type", '`resultType="java.lang.Boolean"`'
)
RECEIVE_VARIABLE = Snippet("`variableReceive: NAME` on the call", "`toV` in place of `to`", '`variableReceive="NAME"`')
SOURCE = Snippet('`from: {uri: "$uri"}`', '`from("$uri")`', '`<from uri="$uri"/>`')
ROUTE_TEMPLATE = Snippet(
    "a `- routeTemplate:` with `id: $name`", '`routeTemplate("$name")`', '`<routeTemplate id="$name">`'
)
BEAN_DEFINITION = Snippet(
    "`- beans: [{name: $name, type: CLASS}]`",
    "register a bean under the name $name",
    '`<bean name="$name" type="CLASS"/>`, or register it in code',
)
DATA_SOURCE = Snippet(
    'define a data source under `- beans:`, and name it: dataSource: "#name"',
    "register a data source, and name it: dataSource=#name",
    "define a data source with `<bean>`, and name it: dataSource=#name",
)
BEAN_OPTION = Snippet(
    'refer to a bean, in quotes: $name: "#$bean"', "refer to a bean: $name=#$bean", "refer to a bean: $name=#$bean"
)
ROUTE_ID = Snippet(
    "`id: <domain>-<action>` $location", '`.routeId("<domain>-<action>")`', '`id="<domain>-<action>"` to `<route>`'
)
ROUTE_DESCRIPTION = Snippet(
    "`description:` $location", '`.routeDescription("...")`', '`description="..."` to `<route>`'
)
STEP_OPTION = Snippet("`$key: $sample` under $name", "$key to `$name()`", "$key to `<$name>`")
NESTED_STEPS = Snippet(
    "indent `steps:` and its steps under $name", "add its steps after `$name()`", "put its steps inside `<$name>`"
)
EXPRESSION = Snippet(
    'add `simple: {expression: "..."}`, or another language, under $name',
    'pass `simple("...")`, or another expression, to `$name()`',
    "add `<simple>...</simple>`, or another language, inside `<$name>`",
)
CHILD = Snippet("a key such as `$child:` under it", "a call such as `.$child()`", "an element such as `<$child/>`")
MOVE_BEFORE_ROUTES = Snippet(
    "move `- $name:` to the top of the file, above the first route",
    "move `$name()` above the first `from()`",
    "move `<$name>` above the first `<route>`",
)
MOVE_AFTER_SOURCE = Snippet(
    "move `- $name:` to the start of the `steps:` directly under `from:`",
    "move `.$name()` directly after `from()`",
    "move `<$name>` directly after `<from>`",
)
