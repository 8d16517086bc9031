import os

import pytest

if "ETYMON_BUILD_DIR" not in os.environ:
    raise pytest.UsageError("these tests need a provenance-only build: run ./dev test-provenance")

pytest.register_assert_rewrite("host_projects", "provenance_build")
