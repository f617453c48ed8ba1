"""Downloads, against a stand-in for the Hub on loopback."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pandas as pd
import pytest

from paws_utils import MissingDataError
from paws_utils._core.paths import cache_dir
from paws_utils.pairs import _download, load_pairs

PARQUET = pd.DataFrame(
    {"id": [1, 2], "sentence1": ["a", "b"], "sentence2": ["c", "d"], "label": [0, 1]}
).to_parquet()


class Hub(BaseHTTPRequestHandler):
    """Redirects to the content, as the Hub does, and fails in the way that the server is set to."""

    def do_GET(self):
        fault = self.server.fault
        if fault == "silent":
            self.server.released.wait()
        elif fault == "forbidden":
            self.send_error(403)
        elif self.path != "/content":
            self.server.paths.append(self.path)
            self.send_response(302)
            self.send_header("Location", "/content")
            self.send_header("X-Linked-Etag", f'"{hashlib.sha256(PARQUET).hexdigest()}"')
            self.end_headers()
        else:
            altered = PARQUET[:50] + b"?" + PARQUET[51:]
            body = {"page": b"<html>Sign in</html>", "altered": altered}.get(fault, PARQUET)
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:100] if fault in ("cut", "stalled") else body)
            if fault == "stalled":
                self.server.released.wait()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.fault, server.paths, server.released = "", [], threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    yield server
    server.released.set()
    server.shutdown()
    server.server_close()


def downloads():
    return list(cache_dir().rglob("*.parquet"))


def test_a_split_is_downloaded_once_from_the_pinned_revision(hub, capsys):
    for _ in range(2):
        assert load_pairs("paws_wiki", "dev").pairs["sentence1"].tolist() == ["a", "b"]
    assert hub.paths == [
        "/datasets/google-research-datasets/paws/resolve/161ece9501cf0a11f3e48bd356eaa82de46d6a09"
        "/labeled_final/validation-00000-of-00001.parquet"
    ]
    assert "100%" in capsys.readouterr().err


def test_a_translation_brings_its_english_originals(hub):
    load_pairs("paws_x_ko")
    assert [
        path.partition("4cd8187c404bda33cb1f62b49b001115862acf37")[2] for path in hub.paths
    ] == [
        "/ko/test-00000-of-00001.parquet",
        "/en/test-00000-of-00001.parquet",
    ]


def test_data_dir_comes_first(hub, tmp_path):
    (tmp_path / "paws_wiki").mkdir()
    (tmp_path / "paws_wiki/test.parquet").write_bytes(PARQUET)
    load_pairs("paws_wiki", data_dir=tmp_path)
    assert not hub.paths


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("forbidden", "answered 403"),
        ("cut", "download failed"),
        ("page", "not a whole Parquet file"),
        ("altered", "wrong checksum"),
        ("silent", "no answer in"),
        ("stalled", "download failed"),
    ],
)
def test_a_broken_download_leaves_nothing_and_the_next_run_succeeds(hub, monkeypatch, fault, cause):
    hub.fault = fault
    with monkeypatch.context() as patch:
        patch.setenv("HF_HUB_DOWNLOAD_TIMEOUT", "9999")
        patch.setenv("HF_HUB_ETAG_TIMEOUT", "9999")
        if waited := {"silent": "_SECONDS_TO_ANSWER", "stalled": "_SECONDS_OF_SILENCE"}.get(fault):
            patch.setattr(_download, waited, 0.3)
        with pytest.raises(MissingDataError, match=rf"{cause}.*save it as .*dev\.parquet"):
            load_pairs("paws_wiki", "dev")
    assert not downloads()
    hub.fault = ""
    assert len(load_pairs("paws_wiki", "dev").pairs) == 2


def test_wiki_test_must_have_its_published_checksum(hub):
    with pytest.raises(MissingDataError, match="wrong checksum"):
        load_pairs("paws_wiki")


def test_a_damaged_download_is_fetched_again(hub):
    load_pairs("paws_wiki", "dev")
    downloads()[0].write_bytes(PARQUET[:-20])
    assert len(load_pairs("paws_wiki", "dev").pairs) == 2
    assert len(hub.paths) == 2


def test_offline_mode_asks_no_server(hub, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(MissingDataError) as caught:
        load_pairs("paws_x_de", data_dir=tmp_path)
    assert str(tmp_path / "paws_x/de/test_2k.tsv") in str(caught.value)
    assert not hub.paths
