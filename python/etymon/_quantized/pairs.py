"""Which value of the quantized graph stands for which of the float graph.

Origins propose the pairs, and values check them. For the check, all quantizers are off and the
float weights are back, so a right pair agrees however badly the model is quantized.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from torch.fx import Node

from etymon._comparison.faults import NotJoined
from etymon._comparison.finder import get_first_name
from etymon._errors import EtymonError
from etymon._origin import Origin
from etymon._quantized.graph import Function, Graph, Plan, Values, get_op, is_float, is_view
from etymon._quantized.lineage import list_modules, read_origin
from etymon._quantized.quantizers import Quantizer, pass_through
from etymon._quantized.sums import measure_sqnr
from etymon._quantized.weights import FloatWeights, find_norm, is_batch_norm, is_convolution

# The least SQNR of a pair. A decomposed op keeps rounded constants, so it is not quite exact.
_BY_ORIGIN, _AFTER_TRAINING, _BY_VALUE_ALONE = 20.0, 6.0, 60.0
_CLAMPS = ("relu", "relu6", "hardtanh", "clamp")
_OTHER_MODEL = "the quantized model was not made from this float model"


@dataclass(eq=False)
class Pair:
    """A layer: a node of the float graph with those fused into it, and its quantized twin."""

    floats: list[Node]
    end: Node
    """The node of the quantized graph that has the value of the last of ``floats``."""
    quantizer: Quantizer | None
    """The one on its result."""
    is_joined: bool
    nodes: list[Node] = field(default_factory=list)
    """All of the quantized graph that computes it from the results of other layers."""

    @property
    def origin(self) -> Origin:
        return read_origin(self.floats[0])


class Join:
    def __init__(
        self, model: Graph, quantized: Graph, quantizers: dict[Node, Quantizer], inputs: list[Any]
    ) -> None:
        self.model, self.rounded, self.quantizers = Plan(model), Plan(quantized), quantizers
        self._named = {get_first_name(x): x for x in model.fx.nodes if x.op == "call_function"}
        self.weights = FloatWeights(self.model, self._named, self.rounded, quantizers)
        off: dict[Node, Function] = {
            node: pass_through for node, each in quantizers.items() if not each.is_frozen
        }
        off |= {node: partial(pass_through, value) for node, value in self.weights.values.items()}
        self.exact = Plan(quantized, off, self.rounded)
        """The quantized graph with every quantizer off."""
        self._twins = dict(zip(model.inputs, quantized.inputs, strict=True))
        self._failures: dict[Node, str] = {}
        self._strangers: set[Node] = set()
        self._match(inputs)
        self.pairs = self._form_layers()
        self.owners = self._assign_nodes()
        self.skipped = self._list_skipped()

    def _match(self, inputs: Sequence[Any]) -> None:
        values = self.model.record(inputs)
        calls = [
            node
            for node in self.exact.graph.fx.nodes
            if hasattr(node.target, "overloadpacket") or get_op(node) == "getitem"
            if node not in self.quantizers
        ]
        lasts = {get_first_name(node): node for node in calls}
        candidates = set(calls)

        def watch(node: Node, value: Any) -> Any:
            if node not in candidates or not is_float(value) or not value.numel():
                return value
            twin = self._named.get(get_first_name(node))
            if twin and isinstance(values.get(twin), tuple | list):
                twin = None  # The parts of a tuple all have its origin.
            # Of the nodes that an op was decomposed into, the last has its value.
            if twin and get_op(twin) != get_op(node) and lasts[get_first_name(node)] is not node:
                return value
            found = self._find_twin(node, value, twin, values)
            if found is None:
                return value
            self._twins[found] = node
            # Going on from the float value keeps one difference from failing all later checks.
            return self.exact.substitute(node, value, values[found])

        outputs, wanted = self.exact.run(inputs, watch), values[self.model.graph.output]
        shapes = [[list(getattr(x, "shape", [])) for x in each] for each in (wanted, outputs)]
        if shapes[0] != shapes[1]:
            raise EtymonError(f"{_OTHER_MODEL}: it returns the shapes {shapes[1]}, not {shapes[0]}")

    def _find_twin(self, node: Node, value: Any, named: Node | None, values: Values) -> Node | None:
        def fits(twin: Node) -> bool:
            return is_float(values.get(twin)) and values[twin].shape == value.shape

        norm = named and find_norm(named)
        if norm and any(get_op(user) == "div" for user in node.users):
            return None  # QAT scales the weight by the norm's gain, and divides that out again.
        if norm and get_op(norm) != "batch_norm":
            norm = next(iter(norm.users), None)  # A decomposed norm returns a tuple.
        is_folded = not any(map(is_batch_norm, self._list_readers(node)))
        proposed = [x for x in (norm if is_folded else None, named) if x and fits(x)]
        least = _AFTER_TRAINING if self.weights.is_trained else _BY_ORIGIN
        scores = {twin: measure_sqnr(values[twin], value) for twin in proposed}
        best = max(scores, key=scores.__getitem__, default=None)
        if best and scores[best] >= least and best not in self._twins:
            return best
        # Some passes of a quantizer give their nodes no origin, or that of a pattern.
        for twin in filter(fits, values if value.any() else ()):
            if twin not in self._twins:
                is_same_call = get_op(twin) == get_op(node) and (
                    list_modules(twin) == list_modules(node)
                )
                needed = least if is_same_call and is_batch_norm(node) else _BY_VALUE_ALONE
                if measure_sqnr(values[twin], value) >= needed:
                    return twin
        if named is None or named in self._twins:
            return None
        if best is None:
            self._failures[named] = f"its value in the quantized model has shape {[*value.shape]}"
            return None
        self._failures[named] = (
            "its weights in the quantized model are not the float model's"
            if self._lacks_weights(node)
            else f"its value differs even with quantization off (SQNR {scores[best]:.1f} dB)"
        )
        # A view cannot be the first to differ: it is a new node that got a name already in use.
        if is_view(node):
            return None
        self._strangers.add(proposed[0])
        return proposed[0]

    def _lacks_weights(self, node: Node) -> bool:
        return any(
            each.is_frozen and x not in self.weights.values and self.exact.constants[x].numel() > 1
            for x in node.all_input_nodes
            if (each := self.quantizers.get(x))
        )

    def _list_readers(self, node: Node) -> list[Node]:
        """The users of a value, looking through its quantizers."""
        readers: list[Node] = []
        for user in node.users:
            if user in self.quantizers:
                readers += self.quantizers[user].uses
            else:
                readers.append(user)
        return readers

    def _find_quantizer(self, node: Node) -> Quantizer | None:
        return next((self.quantizers[x] for x in node.users if x in self.quantizers), None)

    def _form_layers(self) -> list[Pair]:
        pairs: list[Pair] = []
        taken: set[Node] = set()
        for node in self.model.graph.fx.nodes:
            if node in taken:
                continue
            chain = self._follow_fusion(node)
            while chain and chain[-1] not in self._twins:
                chain.pop()
            if chain:
                end = self._twins[chain[-1]]
                quantizer = self._find_quantizer(end)
                if node.op != "placeholder" or quantizer:
                    pairs.append(Pair(chain, end, quantizer, self._strangers.isdisjoint(chain)))
                    taken.update(chain)
        return pairs

    def _follow_fusion(self, head: Node) -> list[Node]:
        """A backend runs a convolution, its norm and its ReLU as one op, with one quantizer."""
        chain = [head]
        can_fuse = is_convolution(head) or get_op(head) in ("linear", "addmm", "add")
        while can_fuse and len((last := chain[-1]).users) == 1:
            (user,) = last.users
            is_result = is_batch_norm(last) and get_op(user) == "getitem"
            if last in self._twins and self._find_quantizer(self._twins[last]):
                break
            if not (user is find_norm(last) or is_result or get_op(user) in _CLAMPS):
                break
            chain.append(user)
        return chain

    def _assign_nodes(self) -> dict[Node, Pair]:
        """A node belongs to the next layer that ends, and a result's quantizer to its layer."""
        owners = {pair.end: pair for pair in self.pairs}
        for node, quantizer in self.quantizers.items():
            if quantizer.uses and (pair := owners.get(node.all_input_nodes[0])):
                owners |= dict.fromkeys([node, *quantizer.uses.values()], pair)
        self.borders = {node for node in self.quantizers if node in owners}
        """The quantizers between layers, as opposed to those inside one."""
        nodes = list(self.rounded.graph.fx.nodes)
        for node in reversed(nodes):
            later = [owners[user] for user in node.users if user in owners]
            if node not in owners and later:
                owners[node] = later[0]
        for node in nodes:
            if node in owners:
                owners[node].nodes.append(node)
        return owners

    def _list_skipped(self) -> list[NotJoined]:
        joined = {node for pair in self.pairs if pair.is_joined for node in pair.floats}
        hidden = {node for pair in self.pairs for node in pair.floats[1:]}
        constants = self.model.constants
        weighted = [
            node
            for node in self.model.graph.fx.nodes
            if node not in constants and not is_batch_norm(node)
            if any(
                is_float(constants.get(x)) and constants[x].dim() > 1 for x in node.all_input_nodes
            )
        ]
        count = len(joined.intersection(weighted))
        if 2 * count < len(weighted):
            raise EtymonError(
                f"{_OTHER_MODEL}: only {count} of the float model's {len(weighted)} layers with "
                "weights are in it. If the architecture is the same, seed or load the weights"
            )
        missing = "no value of the quantized model has its origin or its values"
        return [
            NotJoined(read_origin(node), self._failures.get(node, missing))
            for node in self.model.graph.fx.nodes
            if node not in joined and node not in hidden and node not in constants
            if node in self._failures or node in weighted or _is_float_call(node)
        ]


def _is_float_call(node: Node) -> bool:
    """Whether a node computes a float tensor. Quantizers remove dropout and the like."""
    is_copy = get_op(node) in ("dropout", "clone", "contiguous", "detach", "alias", "to")
    return node.op == "call_function" and is_float(node.meta.get("val")) and not is_copy
