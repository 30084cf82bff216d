"""Rewrites a parsed template, so that what Jinja's sandbox cannot intercept goes through filters of ours.

Their names have a space, so no template can use them itself. `sandbox.py` defines them.
"""

from typing import Any

from jinja2 import TemplateSyntaxError, nodes
from jinja2.visitor import NodeTransformer

_STEPS_TO_ENTER = 5  # a loop's body or a block
_STEPS_TO_CALL = 20  # a macro or a file


def rewritten(template: nodes.Template, path: str) -> nodes.Template:
    result: nodes.Template = _Rewriter(path).visit(template)
    return result


def _through(name: str, node: nodes.Expr, *arguments: nodes.Expr) -> nodes.Filter:
    return nodes.Filter(node, f"our {name}", list(arguments), [], None, None, lineno=node.lineno)


def _spending(steps: int, line: int) -> nodes.Filter:
    return _through("spend", nodes.Const(steps, lineno=line))


def _count_nodes(body: list[Any]) -> int:
    """Return the number of nodes that one pass through a body may run. Inner loops and macros count for themselves."""
    return sum(
        1 if isinstance(node, nodes.For | nodes.Macro) else 1 + _count_nodes(list(node.iter_child_nodes()))
        for node in body
    )


def _marked(node: nodes.Expr) -> nodes.Expr:
    """Mark a string that stands in the template as such."""
    return _through("literal", node) if isinstance(node, nodes.Const) and isinstance(node.value, str) else node


def _mark_arguments(node: nodes.Filter | nodes.Call) -> None:
    node.args = list(map(_marked, node.args))
    for keyword in node.kwargs:
        keyword.value = _marked(keyword.value)


class _Rewriter(NodeTransformer):
    """Jinja calls the method `visit_TYPE` for each node of that type."""

    def __init__(self, path: str) -> None:
        self._path = path

    def _count_body(self, node: Any) -> Any:
        steps = _count_nodes(node.body) + (_STEPS_TO_ENTER if isinstance(node, nodes.For) else _STEPS_TO_CALL)
        self.generic_visit(node)
        node.body.insert(0, nodes.ExprStmt(_spending(steps, node.lineno), lineno=node.lineno))
        return node

    visit_Template = visit_Macro = visit_CallBlock = visit_Block = _count_body

    def visit_For(self, node: nodes.For) -> nodes.Node:
        steps = _count_nodes([node.test]) + _STEPS_TO_ENTER if node.test else 0
        self._count_body(node)
        if node.test:
            node.test = nodes.Or(_spending(steps, node.lineno), node.test, lineno=node.lineno)
        return node

    def _count_loading(self, node: nodes.Node) -> list[nodes.Node]:
        self.generic_visit(node)
        return [nodes.ExprStmt(_spending(_STEPS_TO_CALL, node.lineno), lineno=node.lineno), node]

    visit_Include = visit_Import = visit_FromImport = _count_loading

    def _count_collection(self, node: Any) -> nodes.Node:
        self.generic_visit(node)
        return _through("keep", node) if getattr(node, "ctx", "load") == "load" else node

    visit_List = visit_Dict = visit_Tuple = _count_collection

    def visit_Compare(self, node: nodes.Compare) -> nodes.Node:
        self.generic_visit(node)
        for operand in node.ops:
            if operand.op in ("in", "notin"):
                operand.expr = _through("searched", operand.expr)
            elif not isinstance(operand.expr, nodes.Const):
                operand.expr = _through("compared", operand.expr)
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Node:
        self.generic_visit(node)
        return _through("concat", *map(_marked, node.nodes))

    def visit_Add(self, node: nodes.Add) -> nodes.Node:
        self.generic_visit(node)
        node.left, node.right = _marked(node.left), _marked(node.right)
        return node

    def visit_Getitem(self, node: nodes.Getitem) -> nodes.Node:
        self.generic_visit(node)
        if not isinstance(node.arg, nodes.Slice):
            return node
        bounds = (node.arg.start, node.arg.stop, node.arg.step)
        return _through("slice", node.node, *(bound or nodes.Const(None) for bound in bounds))

    def visit_Filter(self, node: nodes.Filter) -> nodes.Node:
        self.generic_visit(node)
        if node.name in ("format", "join", "replace", "truncate"):
            _mark_arguments(node)
        return node

    def visit_FilterBlock(self, node: nodes.FilterBlock) -> nodes.Node:
        self.generic_visit(node)
        node.filter = _through("print", node.filter)
        return node

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        self.generic_visit(node)
        callee = node.node
        if isinstance(callee, nodes.Getattr):
            node.node = _through("method", callee.node, nodes.Const(callee.attr))
            _mark_arguments(node)
        elif isinstance(callee, nodes.Name) and callee.name == "namespace":
            node.node = _through("namespace", callee)
        return node

    def visit_ScopedEvalContextModifier(self, node: nodes.Node) -> nodes.Node:
        message = "`autoescape` is not supported; for HTML, use the filter `escape`"
        raise TemplateSyntaxError(message, node.lineno, filename=self._path)
