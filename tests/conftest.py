import pytest
from support import standin_with


@pytest.fixture(scope="session")
def standin():
    with standin_with() as address:
        yield address


@pytest.fixture(scope="session")
def small_world(tmp_path_factory):
    """A workspace with the results of a simulated study `debt`. Copy it before changing it."""
    from world_support import run_in_world, small_study

    return run_in_world(tmp_path_factory.mktemp("world"), small_study())
