"""The exceptions that Etymon raises."""

from collections.abc import Mapping
from types import MappingProxyType


class EtymonError(Exception):
    """Input that Etymon cannot use. The message names the cause and the place."""

    __module__ = "etymon"


class UnsupportedOpError(EtymonError):
    """Ops that Etymon cannot lower or run, one a line, each with the user's file and line."""

    __module__ = "etymon"
    # The reason for each refused node of an ATen graph, by the node's name.
    _refusals: Mapping[str, str] = MappingProxyType({})
