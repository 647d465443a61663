import os

import pytest

import chronicle_graph as cg


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("CHRONICLE_")]:
        if name != "CHRONICLE_BIN":
            monkeypatch.delenv(name)
    monkeypatch.setenv("CHRONICLE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def db():
    with cg.open(":memory:") as db:
        yield db


@pytest.fixture(params=[":memory:", "folder"])
def any_db(request):
    """Writers take turns in one way in memory, and in another in a folder."""
    with cg.open(request.param) as db:
        yield db
