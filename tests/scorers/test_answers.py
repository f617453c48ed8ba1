"""Free-text answers, in the forms that chat models write. A misread is worse than no answer."""

import json
import math

import numpy as np
import pandas as pd
import pytest

import paws_utils as paws
from paws_utils.scorers import load_scorer, score_pairs
from support import ROOT

CASES = ROOT / "tests" / "cases"
# Each is tried with both verdicts: @ is the verdict, and % is the other.
CLEAR = [
    *("@", "@.", " @!\n", "**@**", "**@.**", '"@"', "`@`", "[[@]]", "- @", "## @", "@ ✅", "@</s>"),
    *(
        "@, they do.",
        "@ - one word moved",
        "@ (just)",
        "@: see above",
        "@ they do",
        "@ because",
    ),
    *("@\r\n\r\nNo words differ.", "@. No other change.", "```text\n@\n```", "**@** Reason: order"),
    '@. One sentence says "%".',
    *("Answer: @", "Final answer: @", "VERDICT:@", "Answer：@", "Answer - @", "Answer (yes/no): @"),
    *("**Answer:** @", "**Answer**: **@**", "### Final Answer\n\n**@**", "Answer:\n```\n@\n```"),
    "No words differ in meaning. Final answer: @",
    "%, at first sight. But look again.\nFinal answer: @",
    "Answer: %. Wait, the order matters. Answer: @",
    'You want "Answer: yes or no".\n\nAnswer: @',
    "Same words? %. Same roles? %.\nVerdict: @\nConfident: %",
    "Sentence 1: a cat\nSentence 2: a dog\nFinal answer: @",
    *("Both name Ann, so the answer is @.", r"The final answer is $\boxed{\text{@}}$"),
    *("I think the answer is @.", "I believe that the answer is **@**", "I'd say @.", "I think @"),
    *("The roles matter, so I would say the answer is @.", "The answer to your question is @."),
    *("The answer would be @.", "They look alike but the answer is clearly @.", "I answer: @"),
    *("I am confident that the answer is @", "The order differs, which means the answer is @."),
    *("Same words: %\nSame meaning: @", "Paraphrase: @", "Paraphrase? @.", "<answer>@</answer>"),
    "@.\n\nConclusion: the order decides it.",
    *("<think>\n\n</think>\n\n@", "<think>Answer: %</think>@", "[THINK]%.[/THINK]@"),
    *("%, I first thought.\n</think>\n\n@", "@ <think>Answer: %</think>"),
    "<think>%</think>\n<think>Final answer: %</think>\nAnswer: @",
    "<reasoning>Answer: %</reasoning><answer>\n@\n</answer>",
    "<|channel|>analysis<|message|>Answer: %<|end|><|channel|>final<|message|>@",
    *('{"answer": "@"}', "{'verdict': '@'}", 'Here it is:\n```json\n{\n "Answer": "@"\n}\n```'),
    '{"reason": "%, it seems. Answer: %", "is_paraphrase": "@", "confidence": 0.1}',
    r'{"reason": "it says {\"answer\": \"%\"}", "answer": "@"}',
    '{"result": {"same_meaning": "@"}}',
    '{"steps": [{"ask": "same words?", "answer": "%"}], "verdict": "@"}',
    '{"words": {"answer": "%"}, "answer": "@"}',
    '{"answer": "%", "final_answer": "@"}',
    '{"answer": "@", "reason": "it breaks off he',
    '{"response": "No words differ. Final answer: @"}',
    '[{"sameMeaning": "@"}]',
    '<think>{"answer": "%"}</think>{"answer": "@"}',
]
UNCLEAR = [
    *("", "@?", "@no", "@/%", "@ / %", "@ or %", "@ and %", "@, %", "@\n%", "[@|%]", "~~@~~ %"),
    *("Answer: @ or %", "Answer: <@/%>", "Answer: @, or maybe %", "Answer:\n- @\n- %"),
    *('End with "Answer: @" or "Answer: %".', "Answer: @ if they match, % otherwise"),
    *("If they match, Answer: @", "Answer: probably @", "Answer: not @", "I cannot say @."),
    *(
        "@. Actually, %.",
        "@, I mean %",
        "@, wait, I misread",
        "Answer: @. Wait, %.",
        "@, at first.\n**%**",
    ),
    *("@. Final answer: I cannot tell", "Answer: @. On reflection, the answer is %."),
    *(
        "@. So the answer is %.",
        "Do they differ?\n@",
        "Different meaning: @",
    ),
    *("<think>Answer: @", "<think>@</think>", "@\n</think>", "<think>a</think>@<think>or"),
    "<|channel|>analysis<|message|>Answer: @",
    *("I doubt that the answer is @.", "If they match, the answer is @.", "Not a paraphrase: @"),
    *("I don't think the answer is @.", "I do not believe the answer is @", "I would not say @."),
    *("You might think the answer is @.", "I thought the answer is @", "I think @ or %"),
    *("If they match, I think the answer is @.", "I think the answer is not @.", "I'd say @?"),
    *("I think no words differ.", "The answer could be @.", "I think @. Actually, %."),
    *("Answer: @\nWrong answer: %", "Initial answer: @\nBut they may differ."),
    *("@, at first. Now I think the answer is %.", "Paraphrases, such as these, are rare."),
    "@\n\nSentence 1: made up\nSentence 2: too\nAnswer: %",
    *('{"is_different": "@"}', '{"answer": "@ or %"}', '{"answer": null, "label": "@"}'),
    *('{"answer": "@"} or {"answer": "%"}', '{"answer": "@", "paraphrase": "%"}', '{"@": 0.2}'),
    *('{"steps": [{"answer": "@"}]}', '{"answer": "@"}\nFinal answer: %', '{"answer": ["@", "%"]}'),
    '{"steps": [{"answer": "@"}], "conclusion": "they may differ"}',
    '{"steps": [{"ask": "same words?", "answer": "@"}, {"ask": "same ord',
    *("No words differ.", "No-one knows", "Nobody knows", "Answer: no idea", "No doubt, yes."),
    *("No. 5 is a perfume", "Yesterday", "True Grit is a film", "Paraphrase: A cat sat.", "-1"),
    *("Paraphrase detection is hard.", "1. Compare the words.", "Answer: 0.5", "Answer: 1/2"),
    *("Answer:\n1. Compare the words.", "Answer: 10", "0,9", "Not sure", "Not a paraphrase?"),
]
OTHER_WORDS = [
    ("True", "False."),
    ('{"paraphrase": true}', '{"paraphrase": false}'),
    ("{'equivalent': True}", "{'equivalent': False}"),
    ('{"label": 1}', "Answer: 0"),
    ("Paraphrase", "Not a paraphrase."),
    ("Verdict: a paraphrase", "Verdict: **not a paraphrase**"),
    ('{"label": "paraphrase"}', '{"label": "not_paraphrase"}'),
    ("Answer: Equivalent", "Answer: non-equivalent"),
    ("Yes indeed", "No paraphrase."),
]


def both_ways(forms):
    words = [("Yes", "No"), ("no", "yes")]
    return [form.replace("@", own).replace("%", other) for form in forms for own, other in words]


def by_function(texts, **options):
    pairs = pd.DataFrame({"sentence1": texts, "sentence2": ""})
    scorer = load_scorer(lambda text, _: text, options=options)
    return score_pairs(scorer, pairs)["score"].tolist()


def by_file(texts, path, **options):
    path.write_text("".join(json.dumps({"response": text}) + "\n" for text in texts))
    pairs = pd.DataFrame({"sentence1": [f"s{n}" for n in range(len(texts))], "sentence2": "x"})
    pairs["label"] = np.arange(len(texts)) // 2 % 2
    run = paws.evaluate(f"file:{path}", pairs, options=options, resamples=1)
    return run.scores["score"].tolist()


def misread(texts, scores, expected):
    rows = zip(texts, scores, expected, strict=True)
    return [(text, score) for text, score, right in rows if str(score) != str(float(right))]


def test_a_function_and_a_file_are_read_alike_and_rightly(tmp_path):
    clear = [*both_ways(CLEAR), *(text for both in OTHER_WORDS for text in both)]
    texts = clear + both_ways(UNCLEAR)
    expected = [1, 0] * (len(clear) // 2) + [math.nan] * 2 * len(UNCLEAR)
    assert not misread(texts, by_function(texts), expected)
    assert not misread(texts, by_file(texts, tmp_path / "replies.jsonl"), expected)


@pytest.mark.parametrize(
    "form", ['{"answer": "@"}', '{"reason": "%", "paraphrase": "@"}', "Final answer: @"]
)
def test_a_file_of_replies_in_one_form(tmp_path, form):
    assert by_file(both_ways([form] * 2), tmp_path / "replies.jsonl") == [1, 0, 1, 0]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (
            {"words": {"ja": 1, "nein": 0}},
            {"Ja": 1, "Nein, sie sind verschieden.": 0, "Answer: JA": 1, "No": 0, "Jamais": None},
        ),
        (
            {"words": {"A": 1, "B": 0}},
            {"A": 1, "(B)": 0, "Answer: A (same)": 1, "B) they differ": 0, "A or B": None}
            | {"A cat is no dog. Answer: B": 0, "A cat sat.": None, "Answer: A cat sat.": None}
            | {"A: No": None, 'A "cat" sat': None, "A. Same\nB. Different": None, "A-ha": None},
        ),
        (
            {"words": {"same": 1, "different": 0, "not the same": 0}},
            {"Same": 1, "Not the same.": 0, "Different meanings.": 0, "Same meaning: no": 0}
            | {"Same words, different meaning": None, "Answer: not different": None},
        ),
        ({"words": {"sí": 1, "ne\u0301n": 0}}, {"Si\u0301.": 1, "Sí": 1, "Nén": 0, "Si": None}),
        ({"words": {"是": 1, "否": 0}}, {"是。": 1, "**否**，不同": 0, "是否相同": None}),
        ({"words": {True: 0, False: 1}}, {"Yes": 0, "No, alike.": 1, "Answer: true": 0}),
        (
            {"pattern": r"Urteil = (\w+)", "words": {"ja": 1, "nein": 0}},
            {"Nein. Urteil = ja": 1, "Urteil = ja, Urteil = nein": 0, "Urteil = no": 0}
            | {"Yes": None, "Urteil = eher": None, "<think>Urteil = ja</think>": None},
        ),
    ],
)
def test_other_words_and_a_pattern(tmp_path, options, expected):
    texts, values = list(expected), [math.nan if v is None else v for v in expected.values()]
    assert not misread(texts, by_function(texts, **options), values)
    assert not misread(texts, by_file(texts, tmp_path / "replies.jsonl", **options), values)


def test_a_function_keeps_options_that_it_takes():
    def contains(first, second, pattern):
        return pattern in first

    pairs = pd.DataFrame({"sentence1": ["a (", "b"], "sentence2": ""})
    assert load_scorer(contains, options={"pattern": "("}).predict(pairs).tolist() == [1, 0]
    with pytest.raises(paws.InputError, match="not a regular expression"):
        by_function(["yes"], pattern="(")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Yes, the two sentences have the", 1),
        ("Answer: no. The first says that", 0),
        ("The order differs. Final answer: no. To repeat, the", 0),
        ("The order differs. Answer: no", 0),
        ("Okay, the words match, so the answer is yes. Let me check the", math.nan),
        ("First try. Answer: yes. Now for the roles of", math.nan),
        ("No words differ, but the order of", math.nan),
    ],
)
def test_reasoning_that_was_cut_off_has_no_verdict_yet(text, expected):
    table = pd.DataFrame({"response": [text, "No"], "finish_reason": ["length", "stop"]})
    pairs = paws.load_pairs(pd.DataFrame({"sentence1": ["a", "b"], "sentence2": "x", "label": 1}))
    np.testing.assert_equal(load_scorer(table, pairs).predict(pairs.pairs), [expected, 0])


def test_a_file_may_say_which_replies_were_cut_off():
    replies = {"response": ["Hm. Answer: yes. And", "No"] * 2}
    table = pd.DataFrame(replies | {"finish_reason": ["length", "length", "stop", "stop"]})
    pairs = pd.DataFrame({"sentence1": list("abcd"), "sentence2": "x", "label": [1, 1, 0, 0]})
    scores = paws.evaluate(table, pairs, resamples=1).scores["score"]
    np.testing.assert_equal(scores.tolist(), [math.nan, 0, 1, 0])


def test_a_think_block_in_a_file():
    run = paws.evaluate(f"file:{CASES / 'think_block.jsonl'}", CASES / "pairs.csv", resamples=1)
    assert run.metrics["accuracy"] == 10 / 12
