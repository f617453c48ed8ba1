import _thread
import json
import math
import threading
import time
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from tqdm import TMonitor

from paws_utils import InputError
from paws_utils._core.paths import cache_dir
from paws_utils.pairs import load_pairs
from paws_utils.scorers import load_scorer, score_pairs
from support import require, run_notebook

KEY = "made-up-key-for-the-mock"


def chat(text, *tokens, finish="stop", refusal=None):
    """A completion. Each token is a mapping of alternatives to probabilities, the chosen first."""
    listed = [[{"token": t, "logprob": math.log(p)} for t, p in top.items()] for top in tokens]
    logprobs = {"content": [{**top[0], "top_logprobs": top} for top in listed]} if tokens else None
    message = {"role": "assistant", "content": text, "refusal": refusal}
    return 200, {"choices": [{"message": message, "finish_reason": finish, "logprobs": logprobs}]}


def failure(status, message="failed", code=None):
    return status, {"error": {"message": message, "code": code}}


YES = chat("Yes.", {"Yes": 0.5, " yes": 0.1, "No": 0.2, "Maybe": 0.1})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({**body, "key": self.headers["Authorization"]})
        if reply := self.server.respond(body):
            content = json.dumps(reply[1]).encode()
            self.send_response(reply[0])
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    require(find_spec("openai"), "needs the api extra")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.requests, mock.respond = [], lambda body: YES
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{mock.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.shutdown()


def score(number=1, **options):
    scorer = load_scorer("api:mock", options={"concurrency": 1, **options})
    pairs = pd.DataFrame({"sentence1": [f"pair {n}" for n in range(number)], "sentence2": "x"})
    scores = score_pairs(scorer, pairs)
    assert (scorer.kind, scorer.warnings) == ("probability", [])
    return scores["score"].to_numpy(), scores.attrs


def in_turn(server, *replies):
    waiting = iter(replies)
    server.respond = lambda body: next(waiting)


@pytest.mark.parametrize(
    ("reply", "expected", "kind"),
    [
        (YES, 0.75, "probability"),
        (chat("**No**", {"**": 0.9, "No": 0.1}, {"No": 0.6, "Yes": 0.2}), 0.25, "probability"),
        (chat("No", {"No": 0.9, "They": 0.01}), 0.01 / 0.91, "probability"),
        (chat("No", {"No": 0.9}), 0, "label"),
        (chat("Yes, they do."), 1, "label"),
        (chat("Nobody knows", {"No": 0.6, "Yes": 0.3}), np.nan, "label"),
    ],
)
def test_replies_are_read(server, reply, expected, kind):
    in_turn(server, reply)
    scores, found = score()
    np.testing.assert_allclose(scores, [expected])
    assert found["kind"] == kind


def test_429_and_500_are_retried(server):
    in_turn(server, failure(429), failure(500), YES)
    assert score()[0] == pytest.approx([0.75])
    assert len(server.requests) == 3


def test_a_hang_times_out_and_is_retried(server):
    release = threading.Event()
    server.respond = lambda body: YES if len(server.requests) > 1 else release.wait(30) and None
    assert score(timeout=0.5)[0] == pytest.approx([0.75])
    server.respond = lambda body: release.wait(30) and None
    with pytest.raises(InputError, match=r"did not answer.*timeout"):
        score(2, timeout=0.1, retries=0)
    release.set()


def test_a_lasting_failure_keeps_the_answers_so_far(server):
    in_turn(server, YES, YES, failure(500), failure(500), YES, YES)
    with pytest.raises(InputError, match="kept failing"):
        score(4, retries=1)
    assert score(4)[0] == pytest.approx([0.75] * 4)
    assert len(server.requests) == 6


def test_ctrl_c_does_not_wait_for_the_server_and_sends_no_more_requests(server):
    release, before = threading.Event(), set(threading.enumerate())

    def respond(body):
        if len(server.requests) == 2:
            _thread.interrupt_main()
            release.wait(60)
        return YES

    server.respond = respond
    with pytest.raises(KeyboardInterrupt):
        score(50)
    working = [t for t in set(threading.enumerate()) - before if not isinstance(t, TMonitor)]
    assert working
    release.set()
    for thread in working:
        thread.join()
    assert len(server.requests) == 2


def test_refusals_are_unanswered_and_warned_of_also_from_the_cache(server):
    refusals = chat(None, refusal="I will not."), failure(400, code="content_filter")
    in_turn(server, *refusals, chat("Let me", finish="length"), chat("no"), YES)
    for _ in range(2):
        scores, found = score(5)
        np.testing.assert_allclose(scores, [np.nan, np.nan, np.nan, 0, 0.75])
        without, refused, cut_off = found["warnings"]
        assert "1 pair had no log-prob" in without
        assert "refused 2 pairs" in refused
        assert "max_tokens" in cut_off


def test_a_server_that_rejects_log_probabilities_is_asked_without(server):
    rejection = failure(400, "logprobs is not supported")
    server.respond = lambda body: rejection if "logprobs" in body else chat("yes")
    scores, found = score(3)
    assert (scores.tolist(), found["kind"], len(server.requests)) == ([1, 1, 1], "label", 4)


def test_concurrency_is_used_and_bounded(server):
    together, active, seen = threading.Barrier(3), [], []

    def respond(body):
        active.append(body)
        together.wait(20)
        time.sleep(0.02)
        seen.append(len(active))
        active.remove(body)
        return chat("yes" if "pair 4" in str(body) else "no")

    server.respond = respond
    assert score(9, concurrency=3)[0].tolist() == [n == 4 for n in range(9)]
    assert max(seen) == 3


@pytest.mark.parametrize("reply", [failure(401, KEY), failure(404, KEY), (200, {"text": KEY})])
def test_the_key_reaches_no_error(server, reply):
    in_turn(server, reply)
    with pytest.raises(InputError, match="The server") as caught:
        score()
    assert server.requests[0]["key"] == f"Bearer {KEY}"
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_the_request_follows_the_options_and_so_does_the_cache(server):
    example = {"sentence1": "a", "sentence2": "{sentence1}", "label": 0}
    options = {"prompt": "{sentence2} {=} {sentence1}?", "system": "Judge.", "examples": [example]}
    score(**options, body={"temperature": None, "seed": 3})
    (request,) = server.requests
    texts = [turn["content"] for turn in request["messages"]]
    assert texts == ["Judge.", "{sentence1} {=} a?", "no", "x {=} pair 0?"]
    assert (request["seed"], "temperature" in request) == (3, False)
    for changed in ({}, {"revision": "b"}, {"system": "Be brief."}, {"timeout": 9}):
        score(**options | changed)
    assert len(server.requests) == 4


def test_examples_are_balanced_and_come_from_train(server):
    data = load_pairs("sample")
    scorer = load_scorer("api:mock", data, options={"examples": 4})
    scorer.predict(data.pairs.head(1))
    answers = [turn["content"] for turn in server.requests[0]["messages"][1::2]]
    assert sorted(answers) == ["no", "no", "yes", "yes"]
    assert "4 examples from sample/train" in scorer.trained_on


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": "Is {sentence1} fine?"}, "must be text that holds"),
        ({"base_url": "127.0.0.1/v1"}, "must look like"),
        ({"key_variable": "PAWS_TEST_UNSET"}, "no key in the environment"),
        ({"examples": [{"sentence1": "a"}]}, "An example must have"),
        ({"timeout": "soon"}, "timeout must be a number"),
    ],
)
def test_bad_options_are_refused_on_loading(server, options, message):
    with pytest.raises(InputError, match=message):
        load_scorer("api:mock", options=options)


@pytest.mark.slow
def test_the_key_reaches_no_file_of_a_run(server, tmp_path):
    shown = run_notebook("02_score", tmp_path, model="api:mock")
    files = [file for root in (tmp_path, cache_dir()) for file in root.rglob("*") if file.is_file()]
    assert tmp_path / "metrics.json" in files
    assert KEY not in shown
    assert not [file for file in files if KEY.encode() in file.read_bytes()]
