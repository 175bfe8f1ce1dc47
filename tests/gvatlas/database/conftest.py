import pytest

from gvatlas.database import server


@pytest.fixture(scope="module")
def second_home(tmp_path_factory):
    """The folder of another embedded database, whose server stops with the module's tests."""
    folder = tmp_path_factory.mktemp("second")
    yield folder
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GVATLAS_HOME", str(folder))
        server.stop()


@pytest.fixture
def move_in(second_home, monkeypatch):
    """Points the commands at that other database."""

    def move():
        monkeypatch.delenv("GVATLAS_DATABASE_URL", raising=False)
        monkeypatch.setenv("GVATLAS_HOME", str(second_home))

    return move
