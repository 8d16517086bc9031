"""The exceptions that Etymon raises."""


class EtymonError(Exception):
    """Input that Etymon cannot use. The message names the cause and the place."""

    __module__ = "etymon"


class UnsupportedOpError(EtymonError):
    """Ops that Etymon cannot lower or run, one a line, each with the user's file and line."""

    __module__ = "etymon"
