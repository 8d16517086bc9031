"""The result of ``compare``, as values, tables and a page. None of it needs torch."""
