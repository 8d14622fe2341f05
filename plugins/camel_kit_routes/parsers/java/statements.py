"""Executing Java statements. Where a condition is unknown, every branch is executed and the results are merged."""

import re
from abc import ABC, abstractmethod
from functools import reduce
lazy from collections.abc import Callable, Sequence

from tree_sitter import Node

from camel_kit_routes.parsers.java.source import get_children, get_field_text
from camel_kit_routes.parsers.java.strings import get_boolean
from camel_kit_routes.parsers.java.values import UNKNOWN, ArrayValue, Constant, Scope, Site, Unknown, Value

_JUMP = re.compile(rb"\b(?:break|continue)\b")
_ASSIGNED_NAME = re.compile(rb"\b(\w++)\s{0,200}+(?:[-+*/]?=(?!=)|\+\+|--)|(?:\+\+|--)(\w+)")


class StatementExecutor(ABC):
    """The statements of the interpreter. A subclass evaluates the expressions."""

    def __init__(self) -> None:
        self.branch: Site | None = None  # the condition that the current statement depends on
        self._executors: dict[str, Callable[[Node, Scope], None]] = {
            **dict.fromkeys(
                ("block", "constructor_body", "static_initializer", "expression_statement", "labeled_statement"),
                self._execute_block,
            ),
            **dict.fromkeys(
                ("synchronized_statement", "switch_block_statement_group", "switch_rule"), self._execute_block
            ),
            **dict.fromkeys(("try_statement", "try_with_resources_statement"), self._execute_try),
            **dict.fromkeys(("for_statement", "while_statement", "do_statement"), self._execute_loop),
            "finally_clause": self._execute_block,
            "enhanced_for_statement": self._execute_for_each,
            "local_variable_declaration": self._execute_declaration,
            "explicit_constructor_invocation": self.invoke_constructor,
            "if_statement": self._execute_if,
            "switch_expression": self._execute_switch,
            "return_statement": self._execute_return,
        }

    @abstractmethod
    def evaluate_node(self, node: Node | None, scope: Scope) -> Value:
        """Return the value of the expression `node`."""

    @abstractmethod
    def invoke_constructor(self, statement: Node, scope: Scope) -> None:
        """Execute `statement`, which is `this(...)` or `super(...)`."""

    @abstractmethod
    def declare_variable(self, type_node: Node | None, value: Value, scope: Scope) -> Value:
        """Return `value` with what the declared type `type_node` adds to an unknown value."""

    @abstractmethod
    def create_site(self, node: Node, scope: Scope) -> Site: ...

    @abstractmethod
    def enter_level(self) -> None:
        """Count one operation and one level of nesting. Raises `LimitError`."""

    @abstractmethod
    def leave_level(self) -> None: ...

    @abstractmethod
    def count_operations(self, operation_count: int) -> None: ...

    def execute_node(self, node: Node | None, scope: Scope) -> None:
        """Execute the statement or expression `node`."""
        if node and (executor := self._executors.get(node.type)):
            self.enter_level()
            executor(node, scope)
            self.leave_level()
        else:
            self.evaluate_node(node, scope)

    def _execute_block(self, node: Node, scope: Scope) -> None:
        variable_count = len(scope.variables)
        for child in get_children(node):
            if not scope.has_returned:
                self.execute_node(child, scope)
        while len(scope.variables) > variable_count:
            scope.variables.popitem()

    def _execute_declaration(self, node: Node, scope: Scope) -> None:
        for declarator in node.children_by_field_name("declarator"):
            value = self.evaluate_node(declarator.child_by_field_name("value"), scope)
            declared_value = self.declare_variable(node.child_by_field_name("type"), value, scope)
            scope.variables[get_field_text(declarator, "name")] = declared_value

    def _execute_return(self, node: Node, scope: Scope) -> None:
        scope.results.append(self.evaluate_node(next(iter(get_children(node)), None), scope))
        scope.has_returned = True

    def _execute_try(self, node: Node, scope: Scope) -> None:
        self.execute_node(node.child_by_field_name("body"), scope)
        has_returned, scope.has_returned = scope.has_returned, False
        for child in get_children(node):
            if child.type == "catch_clause":
                self._execute_branches([child.child_by_field_name("body"), None], child, scope)
            elif child.type == "finally_clause":
                self.execute_node(child, scope)
        scope.has_returned |= has_returned

    def _execute_if(self, node: Node, scope: Scope) -> None:
        bodies: list[Node | None] = []
        current: Node | None = node
        while current and current.type == "if_statement":
            is_true = get_boolean(self.evaluate_node(current.child_by_field_name("condition"), scope))
            if is_true:
                current = current.child_by_field_name("consequence")
                break
            if is_true is None:
                bodies.append(current.child_by_field_name("consequence"))
            current = current.child_by_field_name("alternative")
        if bodies:
            self._execute_branches([*bodies, current], node, scope)
        else:
            self.execute_node(current, scope)

    def _execute_switch(self, node: Node, scope: Scope) -> None:
        cases = get_children(node.child_by_field_name("body"))
        has_default = any((case.text or b"").startswith(b"default") for case in cases)
        self._execute_branches(cases if has_default else [*cases, None], node, scope)

    def _execute_for_each(self, node: Node, scope: Scope) -> None:
        collection = self.evaluate_node(node.child_by_field_name("value"), scope)
        name, body = get_field_text(node, "name"), node.child_by_field_name("body")
        if isinstance(collection, ArrayValue) and not _JUMP.search(node.text or b""):
            for item in collection.items:
                scope.variables[name] = item
                self.execute_node(body, scope)
        else:
            scope.variables[name] = self.declare_variable(node.child_by_field_name("type"), UNKNOWN, scope)
            self._execute_loop(node, scope)
        scope.variables.pop(name, None)

    def _execute_loop(self, node: Node, scope: Scope) -> None:
        """Execute the body of the loop `node` once, with an unknown value in each variable that the loop changes."""
        variable_count = len(scope.variables)
        for initializer in node.children_by_field_name("init"):
            self.execute_node(initializer, scope)
        for match in _ASSIGNED_NAME.finditer(node.text or b""):
            self.count_operations(1)
            if isinstance(scope.variables.get(name := (match[1] or match[2]).decode()), Constant | Unknown):
                scope.variables[name] = UNKNOWN
        self._execute_branches([node.child_by_field_name("body"), None], node, scope)
        while len(scope.variables) > variable_count:
            scope.variables.popitem()

    def _execute_branches(self, bodies: Sequence[Node | None], statement: Node, scope: Scope) -> None:
        """Execute each of `bodies`, of which `statement` selects one at run time. None is an empty body."""
        initial_variables, outer_branch, outcomes = scope.variables, self.branch, []
        for body in bodies:
            self.count_operations(1 + len(initial_variables) // 16)
            scope.variables, scope.has_returned = dict(initial_variables), False
            self.branch = self.create_site(statement, scope)
            self.execute_node(body, scope)
            if not scope.has_returned:
                outcomes.append(scope.variables)
        scope.has_returned = not outcomes
        scope.variables = {
            name: reduce(
                lambda first, second: first.merge_with(second),
                [outcome.get(name, UNKNOWN) for outcome in outcomes or [{}]],
            )
            for name in initial_variables
        }
        if len(outcomes) == len(bodies):  # otherwise the rest of the method depends on the condition too
            self.branch = outer_branch
