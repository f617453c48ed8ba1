"""Downloads, against a stand-in for the Hub on loopback."""

import hashlib
import io
import select
import socket
import socketserver
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import nbclient
import nbformat
import pandas as pd
import pytest
from huggingface_hub import close_session, constants, hf_hub_download, utils

from paws_utils import MissingDataError, load_pairs
from paws_utils._core.files import write_file
from support import cache_folder

PARQUET = pd.DataFrame(
    {"id": [1, 2], "sentence1": ["a", "b"], "sentence2": ["c", "d"], "label": [0, 1]}
).to_parquet()


class Hub(BaseHTTPRequestHandler):
    """Redirects to the content, as the Hub does, and fails in the way that the server is set to."""

    def do_HEAD(self):
        fault = self.server.fault
        self.server.tokens.append(self.headers["Authorization"])
        if fault == "forbidden":
            self.send_error(403)
        elif fault == "page":  # as from a network that wants a login
            self.answer(200, {"Content-Length": 0})
        elif fault == "busy" and len(self.server.tokens) < 5:
            self.answer(429, {"Retry-After": 40})
        elif fault != "flaky" or len(self.server.tokens) > 2:
            self.server.paths.update({self.path: None})
            headers = {
                "Location": f"http://localhost:{self.server.server_port}/content",
                "X-Repo-Commit": self.path.split("/")[5],
                "X-Linked-Etag": f'"{hashlib.sha256(PARQUET).hexdigest()}"',
                "X-Linked-Size": len(PARQUET),
            }
            self.answer(302, headers)

    def do_GET(self):
        self.server.transfers += self.path == "/content"
        self.answer(200, {"Content-Length": len(PARQUET)})
        self.wfile.write(b"" if self.server.fault == "cut" else PARQUET)

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.fault, server.paths = "", {}
    server.tokens, server.waits, server.transfers = [], [], 0
    monkeypatch.setattr("time.sleep", server.waits.append)
    monkeypatch.setenv("HF_TOKEN", "made-up")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    # What HF_ENDPOINT sets, when the client is imported.
    address, usual = f"http://127.0.0.1:{server.server_port}", constants.ENDPOINT
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(usual, address)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    close_session()  # A session keeps the proxies that it was made with.
    yield server
    close_session()
    server.shutdown()
    server.server_close()


def downloads():
    return list(cache_folder().rglob("*.parquet"))


def test_a_split_is_downloaded_once_from_the_pinned_revision(hub, capsys):
    for _ in range(2):
        assert load_pairs("paws_wiki", "dev").pairs["sentence1"].tolist() == ["a", "b"]
    assert hub.transfers == 1
    assert set(hub.tokens) == {"Bearer made-up"}
    assert list(hub.paths) == [
        "/datasets/google-research-datasets/paws/resolve/161ece9501cf0a11f3e48bd356eaa82de46d6a09"
        "/labeled_final/validation-00000-of-00001.parquet"
    ]
    assert "100%" in "".join(capsys.readouterr())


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
    [("forbidden", "403"), ("cut", "download failed"), ("page", "firewall")],
)
def test_a_broken_download_leaves_nothing_and_the_next_run_succeeds(hub, fault, cause):
    hub.fault = fault
    with pytest.raises(MissingDataError, match=rf"{cause}.*save it as .*dev\.parquet"):
        load_pairs("paws_wiki", "dev")
    assert not downloads()
    hub.fault = ""
    assert len(load_pairs("paws_wiki", "dev").pairs) == 2


@pytest.mark.parametrize(("fault", "wait"), [("busy", 40), ("flaky", 1)])
def test_a_passing_fault_is_waited_out(hub, fault, wait):
    hub.fault = fault
    assert len(load_pairs("paws_wiki", "dev").pairs) == 2
    assert max(hub.waits) >= wait


def test_with_no_network_it_says_where_to_put_the_file(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(MissingDataError, match=r"download failed.*refused.*set data_dir"):
        load_pairs("paws_wiki", "dev")
    assert sum(hub.waits) < 30


def test_a_socks_proxy_is_used(hub, monkeypatch):
    relayed = []

    class Proxy(socketserver.BaseRequestHandler):
        """Says yes to SOCKS 5's greeting and request, then relays to the stand-in."""

        def handle(self):
            for reply in (b"\5\0", b"\5\0\0\1" + bytes(6)):
                relayed.append(self.request.recv(300))
                self.request.sendall(reply)
            with socket.create_connection(hub.server_address) as server:
                other = {server: self.request, self.request: server}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Proxy) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", f"socks5://127.0.0.1:{proxy.server_address[1]}")
        assert len(load_pairs("paws_wiki", "dev").pairs) == 2
        proxy.shutdown()
    assert relayed


def test_a_download_of_the_first_release_is_found(hub):
    folder = "downloads/google-research-datasets/paws/161ece9501cf0a11f3e48bd356eaa82de46d6a09"
    stem = cache_folder() / folder / "labeled_final/validation-00000-of-00001"
    stem.parent.mkdir(parents=True)
    stem.with_suffix(".parquet").write_bytes(PARQUET)
    stem.with_suffix(".sha256").write_text(hashlib.sha256(PARQUET).hexdigest())
    assert len(load_pairs("paws_wiki", "dev").pairs) == 2
    assert not hub.tokens


def test_a_split_that_another_program_downloaded_is_found_offline(hub, monkeypatch):
    hf_hub_download(
        "google-research-datasets/paws",
        "labeled_final/validation-00000-of-00001.parquet",
        repo_type="dataset",
        revision="161ece9501cf0a11f3e48bd356eaa82de46d6a09",
    )
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert len(load_pairs("paws_wiki", "dev").pairs) == 2
    assert hub.transfers == 1


def test_another_revision_in_the_hubs_cache_serves_only_offline(hub, monkeypatch, tmp_path):
    repository = tmp_path / "hub/datasets--google-research-datasets--paws"
    for split in ("validation", "train"):
        file = repository / f"snapshots/{'0' * 40}/labeled_final/{split}-00000-of-00001.parquet"
        write_file(file, pd.read_parquet(io.BytesIO(PARQUET))[:1].to_parquet())
    write_file(repository / "refs/main", "0" * 40)
    assert len(load_pairs("paws_wiki", "train").pairs) == 2
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "differs from the known one: it has 1 pair" in load_pairs("paws_wiki", "dev").warnings[0]


def test_a_file_on_github_says_that_a_mirror_of_the_hub_does_not_help(hub, monkeypatch):
    def refuse(*arguments, **settings):
        raise OSError("no route")

    monkeypatch.setattr(utils, "http_backoff", refuse)
    with pytest.raises(MissingDataError, match=r"HF_ENDPOINT does not cover.*fetch https://raw"):
        load_pairs("stsb")


@pytest.mark.slow
def test_a_download_writes_nothing_to_stderr_in_a_kernel(hub):
    settings = {"HF_ENDPOINT": constants.ENDPOINT, "HF_HUB_CACHE": constants.HF_HUB_CACHE}
    settings["HF_HUB_OFFLINE"] = "0"
    cell = nbformat.v4.new_code_cell(
        f"import os; os.environ.update({settings})\n"
        "import paws_utils; print(len(paws_utils.load_pairs('paws_wiki', 'dev').pairs))"
    )
    (cell,) = nbclient.execute(nbformat.v4.new_notebook(cells=[cell]), kernel_name="python3").cells
    assert hub.transfers == 1
    assert {output.name for output in cell.outputs} == {"stdout"}


def test_wiki_test_must_have_its_published_checksum(hub):
    for _ in range(2):
        with pytest.raises(MissingDataError, match="wrong checksum"):
            load_pairs("paws_wiki")
    assert hub.transfers == 2


def test_offline_mode_asks_no_server(hub, offline, tmp_path):
    with pytest.raises(MissingDataError) as caught:
        load_pairs("paws_x_de", data_dir=tmp_path)
    assert str(tmp_path / "paws_x/de/test_2k.tsv") in str(caught.value)
    assert not hub.paths


class GitHub(BaseHTTPRequestHandler):
    """Serves the real files under any repository's path."""

    def do_GET(self):
        self.server.tokens.append(self.headers["Authorization"])
        self.server.paths.update({self.path: None})
        (file,) = self.server.data_dir.glob(f"*/{self.path.rpartition('/')[2]}")
        body = file.read_bytes() + b" " * (self.server.fault == "altered")
        Hub.answer(self, 200, {"Content-Length": len(body)})
        self.wfile.write(body)

    log_message = Hub.log_message


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("stsb/dev", "30de0dec4ee199b7f42351d3f1a0b19592955385/data/stsb-en-dev.csv"),
        ("paraphrasus", "80aba4d87048f4d373170a506586a7ded4cae235/datasets_no_results/"),
    ],
)
def test_files_on_github_are_pinned_checked_and_get_no_token(
    hub, monkeypatch, data_dir, name, path
):
    hub.RequestHandlerClass, hub.data_dir, hub.fault = GitHub, data_dir, "altered"
    fetch = utils.http_backoff

    def from_the_stand_in(method, url, **given):
        path = url.removeprefix("https://raw.githubusercontent.com")
        return fetch(method, f"http://127.0.0.1:{hub.server_port}{path}", **given)

    monkeypatch.setattr(utils, "http_backoff", from_the_stand_in)
    with pytest.raises(MissingDataError, match="wrong checksum"):
        load_pairs(name)
    hub.fault = ""
    assert load_pairs(name).warnings == []
    assert all(path in asked for asked in hub.paths)
    assert set(hub.tokens) == {None}


def test_glues_two_parts_of_mrpc_train_come_back_in_order(tmp_path):
    (tmp_path / "mrpc").mkdir()
    for part, ids in (("train", [0, 2, 10]), ("validation", [1, 9])):
        table = pd.DataFrame({"sentence1": [f"s{n}" for n in ids], "sentence2": "x", "label": 1})
        table.assign(idx=ids).to_parquet(tmp_path / f"mrpc/{part}-00000-of-00001.parquet")
    pairs = load_pairs("mrpc/train", data_dir=tmp_path).pairs
    assert pairs["sentence1"].tolist() == ["s0", "s1", "s2", "s9", "s10"]
    assert pairs["id"].tolist() == list("12345")
