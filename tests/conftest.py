import gc

import pytest
from support import standin_with

from foreshock.indicators import formula, own_functions
from foreshock.sources import registry

gc.set_threshold(100_000)  # as the command does, since looking for cycles takes long


@pytest.fixture(autouse=True)
def _nothing_stays_registered():
    yield
    registry.REGISTERED.clear()
    while own_functions.REGISTERED:
        del formula.FUNCTIONS[own_functions.REGISTERED.pop()]
        formula.parse.cache_clear()


@pytest.fixture(scope="session")
def standin():
    with standin_with() as address:
        yield address


@pytest.fixture(scope="session")
def small_world(tmp_path_factory):
    """A workspace with the results of a simulated study `debt`. Copy it before changing it."""
    from world_support import run_in_world, small_study

    return run_in_world(tmp_path_factory.mktemp("world"), small_study())


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """What `foreshock demo` makes. Copy it before writing to it."""
    import foreshock

    folder = tmp_path_factory.mktemp("manual") / "foreshock-demo"
    foreshock.demo(workspace=folder)
    return folder
