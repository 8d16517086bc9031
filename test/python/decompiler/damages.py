"""Ways to damage a tree. ``chosen`` picks one of some items, or gives None if there is none."""

import ast


def _bodies(tree):
    return [node.body for node in ast.walk(tree) if isinstance(getattr(node, "body", 0), list)]


def swap_statements(tree, chosen):
    bodies = _bodies(tree)
    if body := chosen([body for body in bodies if len(body) > 1]):
        at = chosen(range(len(body) - 1))
        body[at], body[at + 1] = body[at + 1], body[at]


def drop_handler(tree, chosen):
    if node := chosen([node for node in ast.walk(tree) if isinstance(node, ast.Try)]):
        if node.handlers:
            node.body += node.orelse
            node.handlers, node.orelse = node.handlers[1:], []
        node.finalbody = [ast.Pass()]


def change_operand(tree, chosen):
    reads = [n for n in ast.walk(tree) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Load)]
    if node := chosen(reads):
        node.id = chosen([name for name in "abc" if name != node.id])


def move_out_of_block(tree, chosen):
    bodies = _bodies(tree)
    places = [(body, s) for body in bodies[1:] for s in body if len(getattr(s, "body", ())) > 1]
    if found := chosen(places):
        body, statement = found
        body.insert(body.index(statement) + 1, statement.body.pop())


def evaluate_early(tree, chosen):
    places = [
        (body, statement, node)
        for body in _bodies(tree)[1:]
        for statement in body
        for node in ast.walk(statement)
        if isinstance(node, ast.Call) and node.args and not isinstance(node.args[0], ast.Starred)
    ]
    if found := chosen(places):
        body, statement, call = found
        body.insert(body.index(statement), ast.parse(f"early = ({ast.unparse(call.args[0])})"))
        call.args[0] = ast.Name("early")


DAMAGES = [swap_statements, drop_handler, change_operand, move_out_of_block, evaluate_early]
