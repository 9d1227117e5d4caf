"""A caller cannot tell the databases apart, so its tests use the shared server on only one."""

import pytest

ON_SQLITE = [
    pytest.mark.usefixtures("engine"),
    pytest.mark.parametrize("engine", ["sqlite"], indirect=True, scope="session"),
]
