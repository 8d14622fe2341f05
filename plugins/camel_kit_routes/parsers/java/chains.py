"""Whether a part of a fluent chain can be replaced without changing a type that the compiler checks."""

lazy from camel_kit_routes.nodes import TextSpan
lazy from camel_kit_routes.parsers.java.source import JavaSource

_DISCARDING_PARENTS = frozenset({"expression_statement", "lambda_expression"})


def is_replaceable(source: JavaSource, span: TextSpan, *, keeps_type: bool) -> bool:
    """Return whether `span` of `source` is consecutive calls of one chain, and another call may replace them.

    Unless the replacement `keeps_type`, nothing may use the value of the chain.
    """
    text = source.data.decode()
    start, end = len(text[: span.start].encode()), len(text[: span.end].encode())
    last_token = source.root.descendant_for_byte_range(end - 1, end)
    call = chain = last_token.parent.parent if last_token and last_token.parent else None
    while call and call.type == "method_invocation":
        if any(child.type == "." and child.start_byte == start for child in call.children):
            break
        call = call.child_by_field_name("object")
    else:
        return False
    while chain and (parent := chain.parent) and parent.child_by_field_name("object") == chain:
        chain = parent
    return keeps_type or bool(chain and chain.parent and chain.parent.type in _DISCARDING_PARENTS)
