import pytest

from skeinway.policies.jax_cache import keep_compiled_loops


@pytest.fixture(scope="session", autouse=True)
def compiled_loops():
    """Tests that train by the same recipe then compile it once."""
    keep_compiled_loops()
