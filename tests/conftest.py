import os
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from api_support import server  # noqa: F401 (a fixture)
from model_support import tiny_bert  # noqa: F401 (a fixture)
from paws_utils._core.fingerprint import Inputs
from paws_utils._core.notes import remarks
from support import SHARED, require

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache_of_shared_fixtures(tmp_path_factory):
    """A module's fixtures are made before any test has its own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PAWS_CACHE_DIR", os.fspath(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """Keep each test away from the user's cache and data."""
    monkeypatch.setenv("PAWS_CACHE_DIR", os.fspath(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("PAWS_DATA_DIR", raising=False)


@pytest.fixture
def offline(monkeypatch):
    """The Hub's client reads HF_HUB_OFFLINE only when it is imported."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)


@pytest.fixture(scope="session")
def shared():
    require((SHARED / "data").is_dir(), "needs the real data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def data_dir(shared):
    return shared / "data"


@pytest.fixture(scope="session")
def hf():
    require(find_spec("torch") and find_spec("sentence_transformers"), "needs the models extra")
    import transformers

    return transformers


@pytest.fixture
def inputs():
    """Record the files that a test reads, as a report does."""
    return Inputs()


@pytest.fixture
def said():
    """Gather the notes and warnings that no public function has gathered."""
    with remarks() as gathered:
        yield gathered
