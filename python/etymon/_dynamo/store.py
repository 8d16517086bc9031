"""The plans of one graph."""

from __future__ import annotations

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Hashable
from typing import TYPE_CHECKING

from etymon._program import Program

if TYPE_CHECKING:
    from etymon._dynamo.plan import Plan

# Where a session finds the store, in the `meta` of Dynamo's graph module.
STORE_KEY = "etymon.plans"
MAX_PLANS = 64
MAX_WEIGHT_BYTES = 2**31


class PlanStore:
    """Each plan holds a copy of the weights, so a layer keeps only those that it used last.

    Sizes that Dynamo has made dynamic need no plans of their own: the program keeps its shapes.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._plans: list[Plan] = []
        self._layers: dict[Hashable, OrderedDict[Hashable, Plan]] = defaultdict(OrderedDict)

    def __deepcopy__(self, _: object) -> PlanStore:
        return self

    def get(self, layer: Hashable, key: Hashable) -> Plan | None:
        with self._lock:
            recent = self._layers[layer]
            if key in recent:
                recent.move_to_end(key)
            return recent.get(key)

    def add(self, layer: Hashable, key: Hashable, plan: Plan) -> None:
        with self._lock:
            recent = self._layers[layer]
            recent[key] = plan
            self._plans.append(plan)
            while len(recent) > 1 and (
                len(recent) > MAX_PLANS
                or sum(part.weight_bytes for x in recent.values() for part in x.parts)
                > MAX_WEIGHT_BYTES
            ):
                self._plans.remove(recent.popitem(last=False)[1])

    def list_programs(self) -> list[Program]:
        """In the order in which they were compiled."""
        with self._lock:
            return [x for plan in self._plans for part in plan.parts for x in part.list_programs()]
