"""The state behind a fluent chain: which node gets the next step, and what `end()` and its variants return.

It follows `ProcessorDefinition` and its subclasses. Indentation has no meaning to Camel, so this is the only way to
get the tree that Camel builds.
"""

lazy from collections.abc import Iterator

from camel_kit_catalog.catalog import get_camel_release
from camel_kit_routes.parsers.java.values import Call, Site
from camel_kit_routes.problems import Problem
lazy from camel_kit_routes.parsers.java.tree import JavaRouteNode, TreeBuilder

_OTHERWISE_IS_NO_PARENT_SINCE = (4, 10)
_END_CHOICE_STAYS_SINCE = (4, 12)


class Block:
    """The definition of `node` in Camel's model."""

    __slots__ = (
        "branch",
        "clause",
        "end_count",
        "is_certain",
        "last_step",
        "node",
        "open_blocks",
        "parent",
        "root",
        "tree",
    )

    def __init__(self, tree: TreeBuilder, node: JavaRouteNode, parent: Block | None, branch: Site | None) -> None:
        self.tree = tree
        self.node = node
        self.parent = parent
        self.root: Block = parent.root if parent else self
        self.branch = branch  # the condition under which it was created
        self.clause: Block | None = None  # the latest `when`, `otherwise` or `onFallback`
        self.open_blocks: list[Block] = []  # the current `doCatch`, `doFinally` or `onCompletion`
        self.last_step: Block | None = None
        self.end_count = 0  # of `endDoTry()` calls since the last step
        self.is_certain = True  # of a root: false once unknown code may have opened or closed a block

    @property
    def has_steps(self) -> bool:
        """Whether Camel adds the following steps to this definition, and not to its parent."""
        return "steps" in self.node.schema.fields

    def add_step(self, name: str, call: Call) -> Block:
        """Add the step `name`, as `addOutput` does."""
        parent = self
        while not parent.clause:
            parent.end_count = 0
            if parent.open_blocks:
                parent = parent.open_blocks[-1]
            elif parent.parent and not parent.has_steps:
                parent = parent.parent
            else:
                break
        container = parent.clause or parent
        if container.node.name == "otherwise" and get_camel_release(self.tree.catalog) < _OTHERWISE_IS_NO_PARENT_SINCE:
            parent = container
        self._check_branch(call)
        container.last_step = Block(self.tree, self.tree.add_step(name, call.site, container.node), parent, call.branch)
        return container.last_step

    def add_clause(self, name: str, call: Call) -> JavaRouteNode:
        """Add `when`, `otherwise` or `onFallback`, which gets the following steps."""
        has_otherwise = self.clause is not None and self.clause.node.name == "otherwise"
        if has_otherwise and name == "otherwise" and call.branch is self.branch:
            self._report_error(call, "this is the second otherwise of one choice")
        if self.clause and name == "onFallback" and call.branch is self.clause.branch:  # Camel keeps only the last
            self.node.children.remove(self.clause.node)
        self._check_branch(call)
        clause = Block(self.tree, self.tree.add_child(name, call.site, self.node), self, call.branch)
        if (
            not has_otherwise
            or name == "otherwise"
            or get_camel_release(self.tree.catalog) < _OTHERWISE_IS_NO_PARENT_SINCE
        ):
            self.clause = clause
        return clause.node

    def open_block(self, name: str, call: Call) -> Block:
        """Add `doCatch`, `doFinally` or `onCompletion`, which gets the following steps until it is closed."""
        del self.open_blocks[-1:]
        block = self.add_step(name, call)
        self.open_blocks.append(block)
        return block

    def end_block(self) -> Block:
        if self.node.name == "onCompletion" and self.parent:
            del self.parent.open_blocks[-1:]
        if self.node.name == "doTry":
            del self.open_blocks[-1:]
        if self.open_blocks:
            self.open_blocks.pop()
            return self
        return self.parent or self

    def end_choice(self, call: Call) -> Block:
        is_legacy = get_camel_release(self.tree.catalog) < _END_CHOICE_STAYS_SINCE
        if is_legacy and self.parent and self.parent.node.name == "choice":
            return self.parent
        block = self if self.node.name == "choice" else self.end_block()
        if block.node.name not in {"choice", "otherwise"}:
            self._report_error(call, f"endChoice() leaves {self.node.name} and finds no choice around it")
        return block.find_enclosing("choice") or block

    def end_named(self, name: str, call: Call) -> Block:
        """Return what `endDoTry()`, `endDoCatch()` or `endCircuitBreaker()` returns for the node `name`."""
        if self.node.name == name and not self.end_count:
            self.end_count += name == "doTry"
            return self
        block = self.end_block()
        if block.node.name != name:
            self._report_error(call, f"{call.name}() leaves {self.node.name} and finds no {name} around it")
        return block

    def find_enclosing(self, name: str) -> Block | None:
        return next((block for block in self._iter_upward() if block.node.name == name), None)

    def find_latest(self, key: str) -> JavaRouteNode:
        """Return the node that the method `key`, such as `id` or `description`, applies to."""
        block = self._descend_choices()
        if block.open_blocks and block.open_blocks[-1].last_step:
            block = block.open_blocks[-1]
        if block.node.is_step and not block.has_steps and block.node.name != "choice" and block.parent:
            owner = block.parent.clause if block.parent.node.name == "choice" and block.parent.clause else block.parent
            block = owner if owner.last_step else block
        block = block.last_step or block
        return (block._descend_choices() if key == "id" else block).node

    def _descend_choices(self) -> Block:
        """Return the latest step or clause in this definition if it is a choice, else this definition."""
        block = self
        while block.node.name == "choice" and block.clause:
            block = block.clause.last_step or block.clause
        return block

    def _iter_upward(self) -> Iterator[Block]:
        block: Block | None = self
        while block:
            yield block
            block = block.parent

    def _check_branch(self, call: Call) -> None:
        """Count the condition of `call` as unresolved, if the route exists without that call."""
        if call.branch and call.branch is not self.root.branch:
            self.tree.report_unresolved(call.branch)
            self.root.is_certain = False

    def _report_error(self, call: Call, cause: str) -> None:
        fix = "close each inner block with end() first, as in .end().endChoice() or .end().endDoTry()"
        self.tree.route_file.problems.append(
            Problem("structure", call.site.line, f"Camel cannot build this route: {cause}", fix, self.root.is_certain)
        )
