import _thread
import gzip
import hashlib
import json
import os
import shutil
import signal
import threading
import time
import traceback
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from tqdm import TMonitor

import paws_utils as paws
from api_support import KEY, YES, chat, failure
from paws_utils import InputError
from paws_utils.pairs import load_pairs
from paws_utils.scorers import load_scorer, score_pairs
from support import ROOT, cache_folder, shell

NO, AT_VERDICT = {"No": 0.9, "Yes": 0.1}, {" yes": 0.6, " no": 0.2}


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
    ("reply", "expected"),
    [
        (YES, 0.75),
        (chat("**No**", {"**": 0.9, "No": 0.1}, {"No": 0.6, "Yes": 0.2}), 0.25),
        (chat("No", {"No": 0.9, "They": 0.01}), 0.01 / 0.91),
        (chat("No", {"No": 0.9}), 0),
        (chat("Yes, they do."), 1),
        (chat("Nobody knows", {"No": 0.6, "Yes": 0.3}), np.nan),
        # Two tokens decode alike. Keyed by their text, the first case came to 0.999.
        (chat("Yes", [("Yes", 0.5), ("No", 0.3995), ("No", 0.0005)]), 0.5 / 0.9),
        (chat("Yes", [("Yes", 0.3), ("Yes", 0.3), ("No", 0.2)]), 0.75),
        # The probabilities are those at the verdict.
        (chat("No change. Answer: yes", NO, " change", ".", " Answer", ":", AT_VERDICT), 0.75),
        (chat("No change. Answer: yes", NO), 1),
        (chat("yes, yes", AT_VERDICT, ",", {" yes": 0.9, " no": 0.1}), 0.75),
        (chat('{"same":true}', '{"same', {'":true': 0.6, '":false': 0.2, '":1': 0.1}, "}"), 0.75),
        (chat("Not a paraphrase", {"Not": 0.6, "Par": 0.2}, " a", " paraphrase"), 0.25),
        (chat("<think>No</think>yes", "<think>", NO, "</think>", AT_VERDICT), 0.75),
        # SGLang lists the tokens of the reasoning, though the message lacks them.
        (chat("yes", {"yes": 0.9, "no": 0.1}, "</think>", AT_VERDICT, reasoning="yes"), 0.75),
        (chat([{"type": "thinking", "thinking": []}, {"type": "text", "text": "No"}]), 0),
        (chat(None, reasoning_content="Answer: yes", finish="length"), np.nan),
        (chat("Yes \ud83d", finish="length"), 1),
    ],
)
def test_replies_are_read_also_from_the_cache(server, reply, expected):
    in_turn(server, reply)
    for _ in range(2):
        scores, found = score()
        np.testing.assert_allclose(scores, [expected])
        assert found["kind"] == ("probability" if 0 < expected < 1 else "label")


def test_a_verdict_against_its_probabilities_is_noted(server):
    in_turn(server, chat("No", {"No": 0.4, "Yes": 0.3, "yes": 0.3}), YES)
    scores, found = score(2)
    assert scores == pytest.approx([0.6, 0.75])
    assert found["notes"][0].startswith("For 1 pair, the model wrote another verdict")


def test_429_and_500_are_retried(server):
    in_turn(server, failure(429), failure(500), YES)
    assert score()[0] == pytest.approx([0.75])
    assert len(server.requests) == 3


def test_a_hang_times_out_and_is_retried(server):
    release = threading.Event()
    server.respond = lambda body: YES if len(server.requests) > 1 else release.wait(30) and None
    assert score(timeout=0.5)[0] == pytest.approx([0.75])
    server.respond = lambda body: release.wait(30) and None
    with pytest.raises(InputError, match=r"timed out.*raise timeout"):
        score(2, timeout=0.1, retries=0, revision=2)
    release.set()


def test_a_429_that_names_no_time_is_waited_out_for_over_a_minute(server, monkeypatch):
    waits, server.reply_headers = [], {}
    monkeypatch.setattr(
        "openai._base_client.time", SimpleNamespace(**vars(time) | {"sleep": waits.append})
    )
    server.respond = lambda body: YES if sum(waits) > 65 else failure(429, "Rate limit reached")
    assert score(3)[0] == pytest.approx([0.75] * 3)
    assert len(server.requests) == 8


def test_a_request_waits_for_its_turn_while_others_take_the_quota(server):
    def respond(body):
        if "pair 0" not in str(body):
            time.sleep(0.05)
            return YES
        time.sleep(0.2)
        others = sum("pair 0" not in str(request) for request in server.requests)
        return YES if others == 19 else failure(429)

    server.respond = respond
    assert score(20, concurrency=2, retries=0)[0] == pytest.approx([0.75] * 20)


@pytest.mark.parametrize("reply", [failure(500), failure(429), failure(400, "Credit is too low")])
@pytest.mark.parametrize("answered", [0, 21, 58])
def test_a_server_that_stops_answering_stops_the_run_and_the_next_resumes(server, reply, answered):
    server.respond = lambda body: YES if len(server.requests) <= answered else reply
    with pytest.raises(InputError, match=f"The server .*status {reply[0]}"):
        score(60, retries=0)
    assert len(server.requests) < answered + 30
    server.respond, server.requests = lambda body: YES, []
    assert score(60, concurrency=4)[0] == pytest.approx([0.75] * 60)
    # A request of the first run may have been under way.
    assert len(server.requests) - (60 - answered) in (0, 1)


def test_a_pair_that_met_an_outage_is_asked_again_in_the_same_run(server):
    in_turn(server, YES, failure(503), YES, YES)
    assert score(3, retries=0)[0] == pytest.approx([0.75] * 3)


def test_ctrl_c_does_not_wait_for_the_server_and_sends_no_more_requests(server, request):
    # A shell's background job, as a test run may be, ignores SIGINT.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, handler))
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
    refusals = chat(None, refusal="I will not."), chat("", finish="content_filter")
    in_turn(server, *refusals, chat("Let me", finish="length"), chat("no"), YES)
    for _ in range(2):
        scores, found = score(5)
        np.testing.assert_allclose(scores, [np.nan, np.nan, np.nan, 0, 0.75])
        without, refused, cut_off = found["warnings"]
        assert "1 pair had no log-prob" in without
        assert "refused 2 pairs" in refused
        assert "max_tokens" in cut_off


def ask(number, **options):
    return answers_to([f"pair {n}." for n in range(number)], **options)


def answers_to(sentences, **options):
    pairs = pd.DataFrame({"sentence1": sentences, "sentence2": "x", "label": 1})
    run = paws.evaluate("api:mock", pairs, options=options, resamples=1)
    warnings = [warning for warning in run.metrics["warnings"] if "The server" in warning]
    return run.answers.assign(score=run.scores["score"]), warnings


NESTED = {"raw": '{"error": {"message": "Output blocked"}}', "provider_name": "Acme"}


FAILURES = [
    (failure(400, "Content Exists Risk"), "refused", "Content Exists Risk"),
    (failure(400, "Provider returned error", 400, metadata=NESTED), "refused", "blocked"),
    (failure(403, "Needs moderation", metadata={"reasons": ["hate"]}), "refused", "hate"),
    ((422, {"detail": [{"msg": "too many tokens"}]}), "refused", "too many tokens"),
    ((413, "Payload too large"), "refused", "Payload too large"),
    ((200, {"choices": [], "feedback": {"blockReason": "OTHER"}}), "refused", "OTHER"),
    ((200, {"choices": None}), "refused", "no reply"),
    (chat(""), "refused", "no reply"),
    (chat(None), "refused", "no reply"),
    ((200, {"error": {"code": 502, "metadata": NESTED}}), "failed", "Output blocked"),
    (failure(500, "Cannot tokenise"), "failed", "Cannot tokenise"),
]


@pytest.mark.parametrize(
    ("bad", "reply", "problem", "reason"),
    [([1, 3], *each) for each in FAILURES]
    + [(bad, *FAILURES[at]) for bad in ([0], [4]) for at in (0, 7, -1)],
)
def test_a_pair_that_fails_while_others_succeed_is_unanswered(server, bad, reply, problem, reason):
    def is_bad(body):
        return any(f"pair {n}." in str(body) for n in bad)

    server.respond = lambda body: reply if is_bad(body) else YES
    for _ in range(2):
        server.requests.clear()
        answers, warnings = ask(5, concurrency=1, retries=0)
        np.testing.assert_allclose(
            answers["score"], [np.nan if n in bad else 0.75 for n in range(5)]
        )
        assert answers["problem"].dropna().to_dict() == dict.fromkeys(bad, problem)
        assert answers["answer"][bad].str.contains(reason).all()
        assert len(warnings) == 1
    assert list(map(is_bad, server.requests)) == [True] * len(bad)
    server.respond = lambda body: YES
    for _ in range(2):
        assert ask(5)[0]["score"].tolist() == pytest.approx([0.75] * 5)
    assert len(server.requests) == 2 * len(bad)


def test_many_refusals_in_a_row_do_not_stop_a_server_that_answers_others(server):
    server.respond = lambda body: YES if "pair 0." in str(body) else failure(400, "Filtered")
    assert ask(50)[0]["score"].count() == 1
    # With the server away, what it said before still stands.
    server.respond = lambda body: None
    assert ask(50, retries=0)[0]["answer"][1:].str.contains("Filtered").all()


@pytest.mark.parametrize(
    "reply",
    [
        (200, {"choices": [{"finish_reason": "content_filter: OTHER"}]}),
        chat("Yes", finish="SAFETY"),
    ],
)
def test_a_reply_that_was_filtered_is_not_paid_for_twice(server, reply):
    in_turn(server, YES, reply)
    for _ in range(2):
        assert ask(2, concurrency=1)[0]["problem"].dropna().to_dict() == {1: "refused"}


def test_an_empty_reply_is_asked_again_also_one_that_was_cached(server):
    in_turn(server, chat(""), chat(" \n"), YES, YES)
    assert score()[0] == pytest.approx([0.75])
    (file,) = cache_folder().rglob("*.jsonl.gz")
    request, _ = json.loads(gzip.decompress(file.read_bytes()))
    empty = gzip.compress(json.dumps([request, {"text": "", "finish_reason": "stop"}]).encode())
    file.rename(file.with_name(f"{hashlib.sha256(empty).hexdigest()[:32]}.jsonl.gz")).write_bytes(
        empty
    )
    for _ in range(2):
        assert score()[0] == pytest.approx([0.75])
    assert len(server.requests) == 4


def test_decomposed_accents_are_one_request_and_a_reply_paid_for_with_them_counts(
    server, monkeypatch
):
    pairs = pd.DataFrame({"sentence1": ["cafe\u0301", "caf\u00e9", "the\u0301"], "sentence2": "x"})
    scorer = load_scorer("api:mock")
    with monkeypatch.context() as as_released:
        as_released.setattr("unicodedata.normalize", lambda form, text: text)
        scorer.predict(pairs.tail(1))
    assert scorer.predict(pairs) == pytest.approx([0.75] * 3)
    assert [r["messages"][0]["content"].split()[2] for r in server.requests] == [
        "the\u0301",
        "café",
    ]


def ollama(context, name="fp_ollama"):
    """Drop the earliest turns and then the earliest words, and say no if any were dropped."""

    def respond(body):
        sizes = [len(turn["content"].split()) + 3 for turn in body["messages"]]
        fitting = [size for size in np.cumsum(sizes[::-1]).tolist() if size <= context]
        usage = {"prompt_tokens": max(fitting, default=context), "completion_tokens": 1}
        status, reply = chat("Yes" if len(fitting) == len(sizes) else "No", usage=usage)
        return status, reply | {"system_fingerprint": name}

    return respond


EXAMPLES = [{"sentence1": "a b", "sentence2": "c d", "label": 1}] * 4


@pytest.mark.parametrize("examples", [[], EXAMPLES], ids=["plain", "examples"])
def test_a_prompt_that_the_server_cut_in_silence_is_too_long(server, examples):
    lengths = np.array([1, 60, 200, 10, 400, 150, 80, 177, 2])
    sentences, server.respond = ["word " * n for n in lengths], ollama(200)
    answers, _ = answers_to(sentences, examples=examples)
    fits = lengths + 20 + 27 * len(examples) < 200
    np.testing.assert_equal(answers["score"].to_numpy(), np.where(fits, 1, np.nan))
    assert set(answers["problem"][~fits]) == {"too long"}
    server.respond = ollama(2000)
    assert answers_to(sentences, examples=examples)[0]["score"].tolist() == [1] * 9


@pytest.mark.parametrize("name", ["fp_ollama", None], ids=["direct", "behind a gateway"])
def test_examples_that_never_fit_stop_the_run_and_enough_room_costs_one_request(server, name):
    server.respond = ollama(64, name)
    with pytest.raises(
        InputError, match=r"first 20 replies.*OLLAMA_CONTEXT_LENGTH.*fewer examples"
    ):
        score(50, examples=EXAMPLES)
    server.respond, server.requests = ollama(4096, name), []
    assert score(50, examples=EXAMPLES)[0].tolist() == [1] * 50
    assert len(server.requests) == 50 + bool(name)


def test_a_count_of_tokens_that_never_changes_is_no_sign_of_a_cut(server):
    server.respond = lambda body: chat("Yes", usage={"prompt_tokens": 1})
    assert score(9)[0].tolist() == [1] * 9


@pytest.mark.parametrize(
    "reply",
    [
        (200, {"error": {"code": 502, "message": "Provider returned error"}}),
        (200, {"choices": [{"message": {"content": ""}, "error": {"message": "lost"}}]}),
        chat("No", finish="error"),
        chat("", finish="insufficient_system_resource"),
    ],
)
def test_an_error_with_the_status_200_is_retried_and_never_cached(server, reply):
    in_turn(server, reply, reply, YES)
    with pytest.raises(InputError, match="kept failing"):
        score(retries=0)
    assert score()[0] == pytest.approx([0.75])


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(429, "You exceeded your quota.", "insufficient_quota"), "Add credit"),
        (failure(429, "", "credit_balance_exhausted", type="insufficient_quota"), "Add credit"),
        (failure(402, "Insufficient credits", 402), "Add credit"),
        (failure(404, "No such model"), "does not know mock.*No such model"),
        (failure(401, "Incorrect API key"), "refused the key"),
    ],
)
def test_an_error_that_waiting_cannot_mend_names_its_own_remedy(server, reply, message):
    server.respond = lambda body: reply
    with pytest.raises(InputError, match=message) as caught:
        score(3)
    assert len(server.requests) == 1
    assert "Wait" not in str(caught.value)


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (failure(403, "Project `p` has no access"), "`p` has no access.*account may use mock"),
        (failure(400, "Provider returned error", metadata=NESTED), "Output blocked"),
        ((200, "<html>Welcome</html>"), "Welcome.*base_url"),
    ],
)
@pytest.mark.parametrize("number", [1, 500])
def test_a_run_in_which_all_fail_stops_early_with_the_reason(server, reply, message, number):
    server.respond = lambda body: reply
    with pytest.raises(InputError, match=message):
        score(number, retries=0)
    assert len(server.requests) == min(number, 20)


def test_refusals_of_the_first_pairs_alone_do_not_block_a_run(server):
    server.respond = lambda body: YES if "pair 29." in str(body) else failure(400, "Filtered")
    with pytest.raises(InputError, match=r"Filtered.*stop_after to 0"):
        ask(30)
    assert ask(30, stop_after=0)[0]["score"].dropna().to_dict() == {29: pytest.approx(0.75)}


def reasoning_model(body):
    """Objects to one field at a time, in OpenAI's words."""
    objections = {
        "max_tokens": failure(
            400,
            "Unsupported parameter: 'max_tokens' is not supported with this model. Use "
            "'max_completion_tokens' instead.",
        ),
        "temperature": failure(400, "Unsupported value: 'temperature' does not support 0"),
        "logprobs": failure(403, "You are not allowed to request logprobs from this model"),
    }
    has_room = body.get("max_completion_tokens", 0) > 500
    reply = chat("Yes") if has_room else chat("", finish="length")
    return next((objections[name] for name in objections if name in body), reply)


def test_a_refused_field_is_not_changed_unasked_and_the_error_has_the_options_that_work(server):
    server.respond = reasoning_model
    with pytest.raises(InputError, match="'max_tokens' is not supported") as caught:
        score(3)
    assert len(server.requests) == 3
    pasted = yaml.safe_load(str(caught.value).split('"')[-2])
    scores, found = score(3, **pasted)
    assert (scores.tolist(), found["kind"]) == ([1, 1, 1], "label")
    assert "hard labels" in found["notes"][-1]


@pytest.fixture
def moved(server, monkeypatch):
    """Send the stand-in what is meant for the address of the frozen replies."""
    import openai

    client, here = openai.OpenAI, {"base_url": os.environ["OPENAI_BASE_URL"]}
    monkeypatch.setattr(openai, "OpenAI", lambda **given: client(**given | here))
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:18461/v1")


@pytest.mark.parametrize("own", [{}, {"max_tokens": 900, "body": {"seed": 1}}])
def test_replies_to_requests_that_a_release_mended_are_not_paid_for_again(server, moved, own):
    """The frozen replies are to three pairs."""
    shutil.copytree(ROOT / "tests/released/mended_replies", cache_folder() / "replies")
    server.respond = reasoning_model
    assert (score(3, **own)[0].tolist(), server.requests) == ([1] * 3, [])
    with pytest.raises(InputError) as caught:
        score(5, **own)
    server.requests.clear()
    pasted = own | yaml.safe_load(str(caught.value).split('"')[-2])
    assert (score(5, **pasted)[0].tolist(), len(server.requests)) == ([1] * 5, 2)
    server.respond = lambda body: chat("No")
    pasted["body"]["temperature"] = 0.7
    assert score(3, **pasted)[0].tolist() == [0] * 3


def test_a_reply_to_other_fields_is_not_taken_for_a_mended_one(server):
    in_turn(server, YES, chat("No"))
    assert [score(logprobs=wish)[0][0] for wish in (True, False)] == pytest.approx([0.75, 0])


def test_another_parser_sends_nothing_and_another_revision_asks_again(server):
    server.respond = lambda body: chat("Urteil: Nein", "Urteil:", {" Ne": 0.6, " Ja": 0.2}, "in")
    assert np.isnan(score(3)[0]).all()
    options = {"pattern": r"Urteil: (\w+)", "words": {"ja": 1, "nein": 0}}
    assert score(3, **options, prices={"input": 1, "output": 0})[0] == pytest.approx([0.25] * 3)
    assert len(server.requests) == 3
    score(3, **options, revision=2)
    assert len(server.requests) == 6


def test_a_damaged_file_of_replies_is_asked_again(server):
    score()
    (file,) = cache_folder().rglob("*.jsonl.gz")
    file.write_bytes(file.read_bytes()[:-9])
    assert score()[0] == pytest.approx([0.75])
    assert len(server.requests) == 2


def test_unreadable_replies_stop_the_run_early_and_are_kept(server):
    server.respond = lambda body: chat("Ja")
    for _ in range(2):
        with pytest.raises(InputError, match=r"first 20 replies.*'Ja'.*words or pattern"):
            score(30, concurrency=4)
        assert len(server.requests) == 20
    assert np.isnan(score(22, stop_after=0)[0]).all()
    assert score(30, words={"ja": 1})[0].tolist() == [1] * 30
    assert len(server.requests) == 30


def test_one_readable_reply_lets_the_run_go_on(server):
    server.respond = lambda body: YES if "pair 2" in str(body) else chat("", finish="length")
    with pytest.raises(InputError, match=r"reasoning_effort: none.*raise max_tokens"):
        score(6, stop_after=2)
    assert np.isnan(score(6, stop_after=3)[0]).sum() == 5


@pytest.mark.filterwarnings("ignore:.*1 pair")
def test_the_first_releases_answers_count_beside_new_ones(server, moved):
    """The frozen cache holds the first six pairs."""
    shutil.copytree(ROOT / "tests/released/workspace/cache", cache_folder(), dirs_exist_ok=True)
    pairs = load_pairs("sample", "dev").pairs.iloc[[6, 1, 3, 7, 0]]
    scores = score_pairs(load_scorer("api:mock"), pairs)
    np.testing.assert_allclose(scores["score"], [0.75, 0.1, np.nan, 0.75, 0.75])
    assert "3 pairs were cached by release 0.1.0" in scores.attrs["notes"][0]
    more_words = load_scorer("api:mock", options={"words": {"ja": 1}})
    np.testing.assert_allclose(more_words.predict(pairs)[:2], [0.75, 0.1])
    assert len(server.requests) == 3  # The reply that was unclear may have been ja.
    # Those scores cannot be read the other way round.
    flipped = load_scorer("api:mock", options={"words": {"yes": 0, "no": 1}})
    assert flipped.predict(pairs) == pytest.approx([0.25] * 5)
    # That release went on without log-probabilities by itself, which now takes the option.
    six = load_pairs("sample", "dev").pairs.head(6)
    weighted = load_scorer("api:mock").predict(six)
    server.requests.clear()
    hard = ~((weighted > 0) & (weighted < 1))
    without = load_scorer("api:mock", options={"logprobs": False}).predict(six)
    np.testing.assert_equal(without[hard], weighted[hard])
    assert 0 < len(server.requests) == 6 - hard.sum() < 6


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


@pytest.mark.parametrize(
    "reply",
    [
        *(failure(status, KEY) for status in (401, 404)),
        failure(403, f"The key {KEY[:12]}***{KEY[-4:]} is blocked"),
        (200, {"text": KEY}),
    ],
)
def test_the_key_reaches_no_error(server, reply):
    server.respond = lambda body: reply
    with pytest.raises(InputError, match="The server") as caught:
        score()
    assert server.requests[0]["key"] == f"Bearer {KEY}"
    assert KEY[:12] not in "".join(traceback.format_exception(caught.value))


def test_a_key_that_a_reply_repeats_reaches_no_cache(server):
    in_turn(server, failure(400, metadata={"raw": KEY}), chat(f"Yes, {KEY}", "Yes, ", KEY))
    assert score(2)[0][1] == 1
    saved = b"".join(gzip.decompress(file.read_bytes()) for file in cache_folder().rglob("*.gz"))
    assert (saved.count(b"[key]"), KEY.encode() in saved) == (2, False)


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
    train, prompt = load_pairs("sample", "train"), str(server.requests[0]["messages"])
    is_shown = train.pairs["sentence2"].map(lambda text: text in prompt)
    seen = scorer.has_seen(train)
    assert seen[is_shown].all()
    assert 4 <= seen.sum() < 20


def test_an_example_that_is_among_the_evaluated_pairs_is_a_leak(server):
    data = load_pairs("sample")
    example = data.pairs[["sentence1", "sentence2", "label"]].iloc[0].to_dict()
    with pytest.raises(InputError, match=r"shares a sentence.*other examples"):
        load_scorer("api:mock", data, options={"examples": [example]})


def test_the_requests_that_a_table_would_cost_are_counted_without_sending_any(server):
    server.respond = lambda body: failure(400) if "pair 1" in str(body) else YES
    pairs = pd.DataFrame({"sentence1": [f"pair {n}" for n in (0, 1, 2, 3, 3)], "sentence2": "x"})
    scorer = load_scorer("api:mock")
    assert (scorer.count_requests(pairs), server.requests) == (4, [])
    score_pairs(scorer, pairs.head(2))
    server.respond, server.requests = lambda body: YES, []
    assert scorer.count_requests(pairs) == 3
    score_pairs(scorer, pairs)
    assert (len(server.requests), scorer.count_requests(pairs)) == (3, 0)


def test_the_advice_for_a_model_that_thinks_by_default_works(server):
    thinking = chat("", finish="length", reasoning="Okay, so")
    server.respond = lambda body: YES if body.get("reasoning_effort") == "none" else thinking
    with pytest.raises(InputError, match="cut off") as caught:
        score(30)
    pasted = yaml.safe_load(str(caught.value).split('"')[-2])
    assert score(30, **pasted)[0] == pytest.approx([0.75] * 30)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": "Is {sentence1} fine?"}, "must be text that holds"),
        ({"base_url": "127.0.0.1/v1"}, "must look like"),
        ({"key_variable": "PAWS_TEST_UNSET"}, "no key in the environment"),
        ({"examples": [{"sentence1": "a"}]}, "An example must have"),
        ({"timeout": "soon"}, "timeout must be a number"),
        ({"words": {"same": 5}}, "numbers in 0..1"),
        ({"prices": {"in": 1}}, "Give prices"),
    ],
)
def test_bad_options_are_refused_on_loading(server, options, message):
    with pytest.raises(InputError, match=message):
        load_scorer("api:mock", options=options)


def test_raw_replies_are_saved_and_can_be_read_again(server, tmp_path):
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 110}
    replies = ["Answer: yes", "Nein.\u2028", "No"]
    in_turn(server, *(chat(text, usage=usage, reasoning_content="Hm.") for text in replies))
    pairs = pd.DataFrame({"id": ["007", "1.10", "c", "d"], "sentence1": list("abca")})
    pairs = pairs.assign(sentence2="x", label=[1, 0, 1, 1])
    options = {"concurrency": 1, "prices": {"input": 2, "output": 10}}
    paws.evaluate("api:mock", pairs, options=options, resamples=1).save(tmp_path)
    answers = paws.load_run(tmp_path).answers
    assert answers["id"].tolist() == pairs["id"].tolist()
    assert answers["answer"].tolist() == [*replies, replies[0]]
    assert answers["problem"].dropna().to_dict() == {1: "unclear"}
    assert set(answers["reasoning"]) == {"Hm."}
    # The repeated pair was sent once, and the total holds 5 tokens of reasoning.
    assert answers["cost"].tolist() == pytest.approx([0.0003] * 3 + [0])
    saved = f"file:{tmp_path}/answers.jsonl"
    again = paws.evaluate(saved, pairs, options={"words": {"nein": 0}}, resamples=1)
    assert again.scores["score"].tolist() == [1, 0, 0, 1]
    assert again.answers["answer"].tolist() == answers["answer"].tolist()
    (tmp_path / "answers.jsonl").write_text("{")
    with pytest.warns(UserWarning, match="was not read"):
        assert paws.load_run(tmp_path).answers.empty


def test_prompts_of_one_model_share_a_row_like_seeds(server):
    server.respond = lambda body: chat("yes" if "Same?" in str(body) else "Answer: no")
    asked = [{"prompt": "{sentence1} {sentence2} Same?"}, {"max_tokens": 99}]
    runs = [paws.evaluate("api:mock", options=o, limit=9, resamples=1) for o in asked]
    (both,) = paws.compare(runs, resamples=20)
    accuracies = [run.metrics["accuracy"] for run in runs]
    assert sum(accuracies) == pytest.approx(1)
    row = both.leaderboard[["seeds", "accuracy", "accuracy_sd"]].to_numpy().ravel()
    assert row == pytest.approx([2, 0.5, np.std(accuracies, ddof=1)])
    assert "over prompts" in repr(paws.compare(runs, resamples=20)[0]._repr_mimebundle_())
    # Another request with the same prompt is another system, not another draw.
    runs[0] = paws.evaluate("api:mock", options={"body": {"top_k": 1}}, limit=9, resamples=1)
    assert len(paws.compare(runs, resamples=20)[0].runs) == 2


@pytest.mark.slow
def test_the_shipped_study_reports_replies_tokens_and_prompts(server, tmp_path, data_dir):
    def respond(body):
        question = body["messages"][-1]["content"]
        forms = {"JSON": '```json\n{"answer": "no"}\n```', "Final": "No change. Final answer: yes"}
        text = next((forms[word] for word in forms if word in question), "No.")
        is_unclear = text == "No." and len(question) % 2
        usage = {"prompt_tokens": 100, "completion_tokens": 5}
        return chat("Hard to say" if is_unclear else text, usage=usage)

    server.respond = respond
    study = (ROOT / "parameters/judges.yaml").read_text()
    priced = study.replace("options: {}", "options: {prices: {input: 2, output: 10}}")
    (tmp_path / "study.yaml").write_text(priced)
    given = "-p dataset paws_qqp -p limit 30 -p resamples 20 -p output_dir out --jobs 1"
    shell(f"paws-eval run study.yaml {given}", tmp_path, PAWS_DATA_DIR=str(data_dir))
    assert (
        "The prompts give different answers on 30 of 30 pairs"
        in (tmp_path / "out/index.html").read_text()
    )
    plain, compared = tmp_path / "out/scores/plain", tmp_path / "out/compare"
    tokens = pd.read_csv(plain / "tokens.csv").to_numpy()
    np.testing.assert_allclose(tokens, [[n, 100 * n, 5 * n, 0.00025 * n] for n in (30, 677)])
    common = pd.read_csv(plain / "commonest_answers.csv")
    assert (set(common["answer"]), common["pairs"].sum()) == ({"No.", "Hard to say"}, 30)
    assert pd.read_csv(plain / "unanswered_examples.csv")["answer"].tolist() == ["Hard to say"]
    prompts = pd.read_csv(next(compared.glob("prompts_*.csv")), index_col="prompt")
    assert prompts["answered_yes"].to_dict() == {"plain": 0, "reasoning": 1, "json": 0}
    (row,) = pd.read_csv(compared / "leaderboard.csv").itertuples()
    assert row.accuracy_sd == pytest.approx(prompts["accuracy"].std())
    for folder in (plain, compared):
        assert "PAWS-QQP" in (folder / "DO_NOT_SHARE.txt").read_text()
        assert '"stderr"' not in (folder / "report.ipynb").read_text()
    assert "may not be redistributed" in (plain / "report.html").read_text()
    files = [
        file for root in (tmp_path, cache_folder()) for file in root.rglob("*") if file.is_file()
    ]
    assert not [file for file in files if KEY.encode() in file.read_bytes()]
