import subprocess
import sys

import pytest
from support import shared


@pytest.fixture(scope="session")
def standin():
    """The address of a loopback stand-in for the data providers, for FORESHOCK_MIRROR."""
    command = [sys.executable, shared("standin/serve"), "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def small_world(tmp_path_factory):
    """A workspace with the results of a simulated study `debt`. Copy it before changing it."""
    from world_support import run_in_world, small_study

    return run_in_world(tmp_path_factory.mktemp("world"), small_study())
