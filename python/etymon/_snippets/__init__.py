"""Snippets: a typed subset of Python, from ``ast`` to the snippet dialect."""
