"""Files as people and public tools save them, each with its right result or its refusal."""

import gzip
import io
import json
import pickle
import zipfile

import numpy as np
import pandas as pd

import case_support as readers
from case_support import FOLDER, Case, Files, Shipped, delimited, workbook

PAIRS = pd.read_csv(FOLDER / "pairs.csv")
IDS, TRUTH = PAIRS["id"], PAIRS["label"].tolist()
TEXTS = PAIRS[["sentence1", "sentence2"]]
# A model that is right on 10 of the 12 pairs.
P = pd.read_csv(FOLDER / "no_header_starts_true.tsv", sep="\t", header=None)[1]
YES, SURE, LOGIT = (P >= 0.5) * 1, np.maximum(P, 1 - P).round(2), np.log(P / (1 - P))
WORDS, KEY = np.where(YES, "Yes", "No"), np.where(TRUTH, "yes", "no")
SAME, IS_RIGHT = np.where(YES, "same", "different"), PAIRS["label"] == YES
SCORES, ANSWERS = P.tolist(), YES.tolist()


def shuffled(**columns):
    return pd.DataFrame(columns).sample(frac=1, random_state=0)


def npy(array):
    np.save(content := io.BytesIO(), array)
    return content.getvalue()


def archive():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        file.writestr("a.csv", "id\n1\n")
    return content.getvalue()


def ods(frame):
    frame.to_excel(content := io.BytesIO(), engine="odf")
    return content.getvalue()


def columns(**settings):
    return {"columns": settings}


def options(**settings):
    return {"options": settings}


# Any table, here one of pairs.

NAMES = ["id", "sentence1", "sentence2", "label"]
ROWS = [["007", "Café au lait", "None", 1], ["1.10", "NA", "null", 0], ["3", "A cat.", "Cat", 1]]
TABLE, FRAME = [NAMES, *ROWS], pd.DataFrame(ROWS, columns=NAMES)
TABS = "id\tsentence1\tsentence2\tlabel\n"
FORMATS = "The formats that are read are CSV.*SPSS"


def unquoted(*texts):
    rows = [[str(number), text, "b", number % 2] for number, text in enumerate(texts)]
    return Case(TABS + "".join("\t".join(map(str, row)) + "\n" for row in rows), rows)


def quoted(text):
    rows = [["1", text, "b", 1], *ROWS]
    return Case(delimited([NAMES, *rows], "\t"), rows)


def encoded(text, encoding, shown="", plain_rows=0):
    rows = [[str(n), "The cat sat on the mat.", "It sat.", 1] for n in range(plain_rows)]
    rows.append(["x", text, "b", 0])
    return Case(delimited([NAMES, *rows], "\t").encode(encoding), rows, says=shown)


CZECH = "Kočka honí psa přes řeku. Děti včera večer četly knížku."
TURKISH = [
    [
        "1",
        "We met Ayşe in the market on Monday morning.",
        "On Monday morning we met Erdoğan in the market.",
        1,
    ],
    ["2", "A dog ran.", "A dog slept.", 0],
]
TABLES = {
    "row names from R": Case(
        TABS + delimited([[n, *r] for n, r in enumerate(ROWS, 1)], "\t"), ROWS
    ),
    "an index saved twice": Case("Unnamed: 0" + FRAME.to_csv(), ROWS),
    "a line that names the separator": Case("sep=;\n" + delimited(TABLE, ";"), ROWS),
    "a space after each comma": Case("\n".join(", ".join(map(str, r)) for r in TABLE), ROWS),
    "a code fence": Case(f"```csv\n{delimited(TABLE)}```\n", ROWS),
    "JSON columns": Case(FRAME.to_json(), ROWS),
    "JSON by index": Case(FRAME.to_json(orient="index"), ROWS),
    "JSON table": Case(FRAME.to_json(orient="table", index=False), ROWS),
    "JSON in the split orient": Case(FRAME.to_json(orient="split"), refusal="which column"),
    "JSON lists": Case(json.dumps(FRAME.to_dict("list"), indent=1), ROWS),
    "JSON numbers keep their spelling": Case(
        '{"id": 1.10, "sentence1": "a", "sentence2": "b", "label": true}', [["1.10", "a", "b", 1]]
    ),
    "JSON in a cell": Case(
        {"texts": [json.dumps(["a", "b"])], "votes": [json.dumps([{"same": 1, "by": "x"}])]},
        [["1", "a", "b", 1]],
        columns(sentence1="texts.0", sentence2="texts[1]", label="votes.0.same"),
    ),
    "merged cells in ods": Case(
        ods(FRAME.assign(sentence1="Same").set_index(["sentence1", "id"])),
        [[id_, "Same", *rest] for id_, _, *rest in ROWS],
    ),
    "a spreadsheet's ids": Case(
        TABS + "12.0\ta\tb\t1\n13,00\tc\td\t0\n007.0\te\tf\t0\n",
        [["12", "a", "b", 1], ["13", "c", "d", 0], ["007.0", "e", "f", 0]],
    ),
    "quotes that would also be CSV": unquoted('"Opens here', "plain", 'closes here"'),
    "a quote that never closes": unquoted('"Opens here', "plain", "never closes"),
    "a whole quotation": unquoted('"A whole quotation"', "plain", "plain"),
    "quotes of all kinds": unquoted('"Stop," she said', '"Yes, a quotation"', 'a 5" nail'),
    **{f"quoted {text!r}": quoted(text) for text in ('Say "hi"', '"All"', "a\ttab", "a\nbreak")},
    "byte literals": Case(
        TABS + "\t".join(["1", repr("It's é".encode()), repr(b'a "b" \\'), "1"]),
        [["1", "It's é", 'a "b" \\', 1]],
        says="b'...' literals",
    ),
    "a short line": Case(TABS + "1\ta\tb\t1\n2\tc\n", [["1", "a", "b", 1]], says="early.*line 3"),
    "one of two sheets": Case(
        workbook({"dev": TABLE[:2], "test": TABLE}), ROWS, refusal="dev, test", paste="For test"
    ),
    "one of two lists": Case(
        json.dumps({"dev": FRAME[:1].to_dict("records"), "test": FRAME.to_dict("records")}),
        ROWS,
        refusal="dev, test",
        paste="For test",
    ),
    "Western": encoded("It’s a naïve café", "cp1252", "as cp1252, which gives 'It’s'", 300),
    "Mac Roman": encoded("Die Bäume blühen früh und schön", "mac_roman", "'Bäume'"),
    "Czech": encoded(CZECH, "cp1250", "as cp1250, which gives 'Kočka'"),
    "an accent after a megabyte": encoded("Café", "cp1252", "gives 'Café'", 30_000),
    "UTF-8 after a megabyte": encoded(CZECH, "utf-8", plain_rows=30_000),
    **{x: encoded("Кошка гонится за собакой.", x, "'Кошка'") for x in ("cp1251", "koi8_r")},
    "Greek": encoded("Η γάτα κυνηγά τον σκύλο.", "cp1253", "'γάτα'"),
    "Japanese": encoded("猫が犬を追いかけました。", "cp932", "'猫が犬"),
    "few Turkish letters": Case(
        Shipped("few_turkish_letters.csv"), TURKISH, columns(encoding="cp1254"), says="'Ayşe'"
    ),
    "an encoding beside Unicode": Case(TABLE, ROWS, columns(encoding="cp1254")),
    "an unknown encoding": Case(
        Shipped("few_turkish_letters.csv"), None, columns(encoding="turk"), "unknown encoding: turk"
    ),
    "empty": Case(" \n\n", refusal="is empty"),
    "only a header": Case(TABS, refusal="header but no rows"),
    "a long line": Case(delimited(TABLE) + "4,b, and c,d,0\n", refusal="line 5: more cells"),
    "an open quote": Case(delimited(TABLE) + '4,"a, b,c,1\n', refusal="line 5: a quotation mark"),
    "cut short in a quote": Case(
        'id\ttext\n1\t"a ""b"""\n2\t"""c"" d"\n3\t"""cut', refusal="line 4: a quotation mark"
    ),
    "a quote over several rows": Case(
        'id\ttext\tlabel\n1\t"a\t1\n2\tb\n3\tc"\t0\n4\td\t1\n', refusal="line 2: a quoted cell runs"
    ),
    "JSON cut short": Case('{"id": 1}\n{"id": 2', refusal="line 2: not valid JSON"),
    "JSON of two kinds": Case('{"id": 1}\n[2]\n', refusal="line 2: this is not the same kind"),
    "half a character": Case('{"id": "\\ud83d"}', refusal="half of a"),
    "JSON nested too deeply": Case("[" * 100_000, refusal="nested too deeply"),
    "UTF-16 cut short": Case(delimited(TABLE).encode("utf-16")[:-1], refusal=FORMATS),
    "zero bytes": Case(delimited(TABLE).encode() + bytes(100), refusal="zero bytes"),
    "gzip cut short": Case(gzip.compress(TABS.encode())[:-9], refusal=FORMATS),
    "Parquet cut short": Case(FRAME.to_parquet()[:-9], refusal=FORMATS),
    "xlsx cut short": Case(workbook({"a": TABLE})[:-99], refusal=FORMATS),
    "an archive": Case(archive(), refusal=FORMATS),
    "SPSS": Case(Shipped("spss_like.sav"), refusal=FORMATS),
    "R data": Case(gzip.compress(b"RDX3\nX\n\0\0\0\3"), refusal=FORMATS),
    "a pickle": Case(pickle.dumps(FRAME), refusal=FORMATS),
    "an array of objects": Case(npy(np.array([{}])), refusal=FORMATS),
    "a Git LFS pointer": Case(
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12\n",
        refusal="is a Git LFS pointer.*git lfs pull",
    ),
    "single sentences": Case("\n".join(PAIRS["sentence1"]), refusal="list of single sentences"),
    "single sentences with commas": Case(
        "Well, it rained.\nIf so, why not, then?\nIn May, we left.\nIt is cold.",
        refusal="list of single sentences",
    ),
    "single sentences with one comma each": Case(
        "Well, it rained.\nIn May, we left.", refusal="list of single sentences"
    ),
    "a folder": Case(Files(), refusal="is a folder"),
}

# Pairs.

CLEAN = [["1", "A cat sat.", "A cat sat down.", 1], ["2", "None", "NA", 0]]
FIRST, SECOND = "A cat sat.,A cat sat down.", "None,NA"
PAIR_CASES = {
    "Quora": Case(f"id,question1,question2,is_duplicate\n1.0,{FIRST},1.0\n2.0,{SECOND},0.0", CLEAN),
    "MRPC": Case(f"Quality,#1 String,#2 String\n1,{FIRST}\n0,{SECOND}", CLEAN),
    "GLUE": Case(f"sentence1,sentence2,label,idx\n{FIRST},True,1\n{SECOND},false,2", CLEAN),
    "yes and no": Case(f"Text A,Text B, Label\n{FIRST},YES\n{SECOND}, no", CLEAN),
    "PAWS-X with no header": Case(delimited(CLEAN, "\t"), CLEAN),
    "the label first, with no header": Case(f"1,{FIRST}\n0,{SECOND}", CLEAN),
    "other names": Case(
        f"a,b,same\n{FIRST},1\n{SECOND},0",
        CLEAN,
        refusal="sentence1 or sentence2 or label",
        fill={"sentence1": "a", "sentence2": "b", "label": "same"},
    ),
    "other names, given": Case(
        f"a,b,same,label\n{FIRST},1,x\n{SECOND},0,y",
        CLEAN,
        {"columns": "{sentence1: a, sentence2: B, label: same}"},
    ),
    "repeated ids": Case(
        f"id,s1,s2,label\n7,{FIRST},1\n7.0,{SECOND},0",
        CLEAN,
        refusal=r"'7' \(line 2\), '7' \(line 3\)",
        paste="To number",
    ),
    "a row added with no id": Case(
        f"id,s1,s2,label\n1,{FIRST},1\n,{SECOND},0", [CLEAN[0], ["line 3", *CLEAN[1][1:]]]
    ),
    "a split column": Case(
        f"id,s1,s2,label,split\n1,{FIRST},1,dev\n2,{SECOND},0,test", CLEAN[1:], {"split": "test"}
    ),
    "a long sentence": Case(f"{TABS}1\ta\t{'b' * 100_001}\t1", refusal="line 2, is past the limit"),
}
GRADES = columns(label="grade", cut=3)
VOTES = columns(sentence1=1, sentence2=2, label=3)
LABEL_CASES = {
    "words, with no header": Case(Shipped("no_header_pairs_word_label.tsv"), TRUTH),
    "votes, with no header": Case(
        Shipped("no_header_vote_labels.tsv"), None, VOTES, r"a label: '\(5,6\)' \(line 1\)"
    ),
    "votes, with their words": Case(
        Shipped("no_header_vote_labels.tsv"), TRUTH, columns(words={"(5,6)": 1, "(1,6)": 0})
    ),
    "single words, with no header": Case(
        "cat,feline,same\ndog,fish,other\ncar,auto,same\n",
        [1, 0, 1],
        columns(**VOTES["columns"], words={"same": 1, "other": 0}),
    ),
    "an unlabelled first row, with no header": Case("A cat.\tA dog.\t\nB\tC\t1\nD\tE\t0\n", [1, 0]),
    "-1 as no paraphrase": Case(
        Shipped("minus_one_labels.csv"), [1, 0, 1, 0, 1], refusal="-1", paste="If it is no para"
    ),
    "-1 as no label": Case(
        Shipped("minus_one_labels.csv"), [1, 1, 1], refusal="-1", paste="If it marks no label"
    ),
    "-1 as unrelated": Case(
        Shipped("three_way_labels.csv"), [1, 0, 0, 1, 0], refusal="-1", paste="If it is no para"
    ),
    "-1 as no label, beside 0 and 1": Case(
        TEXTS[:3].assign(label=[1, -1, 0]), [1, 0], {}, "-1", "If it marks no", "no label: line 3"
    ),
    "-1 beside only 0": Case(TEXTS[:2].assign(label=[0, -1]), [0, 0], {}, "-1", "If it is no para"),
    "a word for -1": Case(TEXTS[:3].assign(label=[1, "?", 0]), [1, 0], columns(words={"?": -1})),
    "one row of lists": Case(Shipped("packed_row.parquet"), [1, 0, 1, 0, 0, 1]),
    "several rows of lists": Case(
        [{"lang": x, "s1": ["a", "b"], "s2": ["c", "d"], "labels": [1, 0]} for x in ("de", "en")],
        [1, 0, 1, 0],
    ),
    "lists of different lengths": Case(
        [{"s1": ["a", "b"], "s2": ["c", "d"], "labels": labels} for labels in ([1, 0], [1])],
        refusal="line 2: the lists.*differ in length",
    ),
    "sentences as lists of tokens": Case(
        [{"s1": ["a", "b"], "s2": ["c", "d"], "label": label} for label in (1, 0)], [1, 0]
    ),
    "-1 among grades": Case(
        TEXTS[:3].assign(grade=[5, -1, 0]), [1, 0], GRADES, "-1", "If it marks no label"
    ),
    "only the paraphrases are marked": Case(
        TEXTS[:4].assign(label=[1, "", "", 1]), [1, 0, 0, 1], {}, "a blank", "If it is no para"
    ),
    "one kind of label, and unlabelled rows": Case(
        TEXTS[:3].assign(label=[0, "NA", 0]), [0, 0], {}, "could be a para", "If it marks no"
    ),
    "none as the other label": Case(
        TEXTS[:3].assign(label=["yes", "none", "yes"]), [1, 0, 1], {}, "none", "If it is no para"
    ),
    "labels of 1 and 2": Case(
        TEXTS[:2].assign(label=[1, 2]),
        [0, 1],
        refusal="cannot be a label",
        fill={"label": "label", "words": {"1": 0, "2": 1}},
    ),
    "other names and other words, in one question": Case(
        f"a,b,verdict\n{FIRST},same\n{SECOND},other",
        [1, 0],
        refusal="which columns",
        fill={"sentence1": 1, "sentence2": 2, "label": 3, "words": {"same": 1, "other": 0}},
    ),
    "a second sentence called paraphrase": Case(
        f"original,paraphrase,same\n{FIRST},1\n{SECOND},0",
        [1, 0],
        refusal="which columns",
        fill={"sentence1": "original", "sentence2": "paraphrase", "label": "same"},
    ),
    "a name that runs backwards, beside other words": Case(
        TEXTS[:3].assign(different=[1, "?", 0]),
        [0, 1],
        columns(label="different", words={"?": None}),
        "suggests",
        "If 1 is not",
    ),
    "grades that run backwards": Case(
        TEXTS[:2].assign(distance=[0, 4]), None, columns(label="distance", cut=3), "grades round"
    ),
    "a mean under any name": Case("s1,s2,grade\na,b,5\nc,d,2\nSchnitt,,3.5", [1, 0], GRADES),
    "only -1": Case(TEXTS.assign(label=-1), refusal="no row has a label"),
    "a 2": Case(TEXTS[:2].assign(label=[1, 2]), refusal=r"'2' \(line 3\)"),
    "a total": Case(Shipped("graded_total.csv"), [1, 0, 1, 0, 1], GRADES, says="totals.*line 7"),
    "a total in German": Case("s1,s2,grade\na,b,5\nc,d,1\nSumme,,6", [1, 0], GRADES),
    "a mean": Case("s1,s2,label\na,b,1\nc,d,0\n,Mean,0.5", [1, 0]),
    "a last sentence called Total": Case("s1,s2,label\na,b,1\nTotal,Sum,1", [1, 1]),
    "Prodigy": Case(
        Shipped("prodigy_binary.jsonl"),
        TRUTH,
        refusal="could be",
        fill={"label": "answer", "words": {"accept": 1, "reject": 0}},
    ),
    "a question and its answer": Case(
        PAIRS.assign(label="duplicate", correct=KEY),
        TRUTH,
        refusal="could be",
        fill={"label": "correct"},
    ),
    "two columns of labels": Case(
        PAIRS.assign(label=YES, gold_label=TRUTH), TRUTH, {}, "could each be", "For gold_label"
    ),
    "a name that runs backwards": Case(
        TEXTS.assign(not_duplicate=1 - PAIRS["label"]),
        TRUTH,
        columns(label="not_duplicate"),
        "suggests",
        "If 1 is not",
    ),
    "beside one verdict": Case(PAIRS.assign(answer="accept"), TRUTH),
    "beside a lesser name": Case(PAIRS.assign(quality=1 - PAIRS["label"]), TRUTH),
    "beside replies": Case(PAIRS.assign(response=WORDS), TRUTH),
    "a model's label": Case(
        TEXTS.assign(**{"prediction.label": YES}), refusal="No header names label"
    ),
}

# Predictions, for the pairs of pairs.csv.


def harness_log(responses, choices=(" no", " yes"), pairs=PAIRS):
    """Write what lm-evaluation-harness 0.4 logs: every value but the document's is a string."""
    arguments = {f"gen_args_{n}": {"arg_0": "", "arg_1": c} for n, c in enumerate(choices)}
    return [
        {"doc_id": number, "doc": doc, "target": str(doc["label"]), "arguments": arguments}
        | {"filtered_resps": responses[number], "filter": "none", "acc": 1.0}
        for number, doc in enumerate(pairs.to_dict("records"))
    ][::-1]


def lines(values):
    return "\n".join(map(str, values))


def echoed(replies, prompt="Say yes or no.\nA: {}\nB: {}\nAnswer: "):
    return {"output": [prompt.format(*p) + r for p, r in zip(TEXTS.values, replies, strict=True)]}


def asked(file, right, paste, refusal="."):
    return Case(file, right, refusal=refusal, paste=paste)


def named(file, right, column, refusal="which column", **more):
    """A file that is read only once the user has named the model's column."""
    return Case(file, right, refusal=refusal, fill={"column": column, **more})


def confident(file, answer, confidence):
    return named(file, SCORES, [answer, confidence], kind="confidence")


LIKELIHOODS = [[["-30.0", "False"], [str(value - 30), "False"]] for value in LOGIT]
COUNTED = {"dataset": PAIRS.drop(columns="id")}
PLACED = {"dataset": PAIRS.assign(id=[*range(1, 12), 0])}
BY_INDEX = {"index": range(12), "prediction": YES}
WITH_NS = PAIRS.assign(sentence2=["NS", *PAIRS["sentence2"][1:]])
UNCLEAR = ["yesno", "I don't know", "", "Not sure", "Yes/No"]
REVERSED = "If a high value is no"
WITH_JUNK = "1:0.80 0:0.20"
PREDICTIONS = {
    "joined on id": Case(shuffled(id=IDS * 1.0, score=P), SCORES),
    "one a line": Case(lines(P), SCORES, says="in the pairs' order"),
    "one a line, with commas": Case(lines(P).replace(".", ","), SCORES),
    "tenths with commas": Case("0,2\n1\n0,7\n" * 4, [0.2, 1, 0.7] * 4),
    "one a line under a name": Case(lines(["my model", *P]), SCORES),
    "ids, with no header": Case(delimited(shuffled(a=IDS, b=P).values, "\t"), SCORES),
    "a first row of true": Case(Shipped("no_header_starts_true.tsv"), SCORES, options(column=2)),
    "a model's name": Case({"id": IDS, "label": TRUTH, "bert_dist": P, "comment": "hm"}, SCORES),
    "two classes": Case({"prob_1": P, "prob_0": 1 - P}, SCORES),
    "classes by name": Case({"p_not_equivalent": 1 - P, "p_equivalent": P}, SCORES),
    "savetxt": Case(lines(f"{1 - p:e} {p:e}" for p in P), SCORES),
    "a pandas frame": Case(pd.DataFrame({0: 1 - P, 1: P}).to_csv(), SCORES),
    "a pandas series of ids": Case(P.set_axis(IDS.values).rename(0)[::-1].to_csv(), SCORES),
    "shuffled pandas rows": Case(shuffled(score=P).to_csv(), SCORES),
    "a logit": Case({"logit": LOGIT}, SCORES),
    "two logits": Case({"logit_0": 3, "logit_1": 3 + LOGIT}, SCORES),
    "lists of logits": Case([{"logits": [3, 3 + value]} for value in LOGIT], SCORES),
    "a JSON list": Case(json.dumps(SCORES), SCORES),
    "JSON by id": Case(json.dumps(dict(zip(IDS[::-1], P[::-1], strict=True))), SCORES),
    "an array": Case(npy(P.values), SCORES),
    "an array of two": Case(npy(np.c_[1 - P, P]), SCORES),
    "a pipeline": Case({"label": [f"LABEL_{y}" for y in YES], "score": SURE}, SCORES),
    "a pipeline with names": Case(Shipped("pipeline_named_labels.jsonl"), SCORES),
    "a pipeline's top_k": Case(Shipped("pipeline_top_k.json"), SCORES),
    "a pipeline, nested": Case(
        [{"result": [{"label": f"LABEL_{y}", "score": s}]} for y, s in zip(YES, SURE, strict=True)],
        SCORES,
    ),
    "zero-shot": Case(
        [
            {"labels": ["paraphrase", "not paraphrase"][:: 1 if y else -1], "scores": [s, 1 - s]}
            for y, s in zip(YES, SURE, strict=True)
        ],
        SCORES,
    ),
    "confidence, class": Case(Shipped("confidence_beside_predicted_class.csv"), SCORES),
    "confidence, words": Case(Shipped("confidence_beside_worded_answer.jsonl"), SCORES),
    "confidence, any answers": Case({"same_meaning": YES == 1, "confidence": SURE}, SCORES),
    "a judge's JSON": Case({"is_paraphrase": YES == 1, "confidence": SURE}, SCORES),
    "a probability beside its answer": Case({"answer": WORDS, "confidence": P}, SCORES),
    "a probability and its logit": Case({"logit": LOGIT, "score": P}, SCORES),
    "a probability called prediction": Case({"prediction": P, "predicted_label": YES}, SCORES),
    "a rounded copy": Case({"score": P, "prob": P.round(1)}, SCORES),
    "a distance beside a similarity": Case({"similarity": P, "distance": 1 - P}, SCORES),
    "a grade beside it": Case({"score": P, "prediction_correct": IS_RIGHT}, SCORES),
    "a rank": Case({"rank": P.argsort().argsort() + 1, "score": P}, SCORES),
    "another numbering": Case({"id": IDS, "old_index": P.argsort(), "score": P}, SCORES),
    "a label's name on other things": Case({"label": TRUTH, "quality": SURE, "score": P}, SCORES),
    "the split's ids under any name": Case(shuffled(example=IDS, score=P), SCORES),
    "ids behind a prefix": Case(shuffled(key=[f"run2_{n:05}" for n in IDS], score=P), SCORES),
    "places behind a prefix": Case(
        shuffled(custom_id=[f"r_{n}" for n in P.index], score=P), SCORES
    ),
    "ids beside a counter": Case(shuffled(qid=IDS, score=P).assign(index=range(12)), SCORES),
    "the harness": Case(harness_log(LIKELIHOODS), SCORES),
    "the harness, yes first": Case(
        harness_log([pair[::-1] for pair in LIKELIHOODS], (" Yes", " No")), SCORES
    ),
    "the harness's nS": Case(
        harness_log(LIKELIHOODS, pairs=WITH_NS.replace("NS", "nS")), SCORES, {"dataset": WITH_NS}
    ),
    "the harness, generating": Case(harness_log([[f" {word}."] for word in WORDS]), ANSWERS),
    "transformers": Case(BY_INDEX, ANSWERS),
    "class names": Case({"pred": np.where(YES, "duplicate", "not_duplicate")}, ANSWERS),
    "answers, one a line": Case(lines(YES), ANSWERS),
    "answers called label": Case({"id": IDS, "label": YES}, ANSWERS),
    "free text, with no header": Case(lines(np.where(YES, "Yes, they match.", "No.")), ANSWERS),
    "an array of answers": Case(npy(YES.values == 1), ANSWERS),
    "custom ids": Case(Shipped("shuffled_custom_id.jsonl"), ANSWERS),
    "reasoning": Case(Shipped("think_block.jsonl"), ANSWERS),
    "a batch": Case(Shipped("batch_api_output.jsonl"), ANSWERS),
    "a batch, by its path": Case(
        Shipped("batch_api_output.jsonl"),
        ANSWERS,
        options(column="response.body.choices[0].message.content"),
    ),
    "a log": Case(Shipped("eval_log_two_lists.json"), ANSWERS),
    "a log, by its path": Case(
        Shipped("eval_log_two_lists.json"), ANSWERS, options(column="samples.output.completion")
    ),
    "a list deep in a log": Case(
        [{"run": {"results": [{"reply": {"output": word}} for word in WORDS]}}], ANSWERS
    ),
    "a confidence in words": Case({"answer": WORDS, "confidence": ["high", "low"] * 6}, ANSWERS),
    "a distance beside answers": Case({"distance": 1 - P, "prediction": YES}, ANSWERS),
    "unclear answers": Case(
        lines(["response", "Yes", *UNCLEAR, *WORDS[6:]]),
        [1, *[None] * 5, *ANSWERS[6:]],
        says="5 answers are neither",
    ),
    "predict beside label": Case(Shipped("predict_beside_label.jsonl"), [None, None, *ANSWERS[2:]]),
    "mostly unclear, beside label": Case(
        {"predict": ["Hmm."] * 9 + [*WORDS[9:]], "label": KEY}, [None] * 9 + ANSWERS[9:]
    ),
    "unclear under any name, beside label": Case(
        {"llama": ["Hmm."] * 9 + [*WORDS[9:]], "label": KEY}, [None] * 9 + ANSWERS[9:]
    ),
    "an echoed prompt": Case(Shipped("echoed_prompt_yes_no.jsonl"), ANSWERS, says="the prompt"),
    "an echo of another form": Case(echoed(WORDS), ANSWERS),
    "an echo with nothing after it": Case(echoed(["", *WORDS[1:]]), [None, *ANSWERS[1:]]),
    "rows that were left out": Case(
        lines(P), SCORES[1:], {"dataset": PAIRS.assign(label=["", *TRUTH[1:]])}, says="split: 1 row"
    ),
    "a distance": asked(Shipped("cosine_distance.csv"), SCORES, REVERSED, "suggests"),
    "the other class": asked({"prob_not_paraphrase": 1 - P}, SCORES, REVERSED, "suggests"),
    "is_different": asked({"is_different": 1 - YES}, ANSWERS, REVERSED, "suggests"),
    "a distance with no such name": asked({"l2": 1 - P}, SCORES, REVERSED, "against the labels"),
    "a bad model": asked({"score": 1 - P}, (1 - P).round(9).tolist(), "right as they are"),
    "the paraphrase first": asked(
        Shipped("two_columns_positive_first.txt"),
        np.loadtxt(FOLDER / "two_columns_positive_first.txt")[:, 0].tolist(),
        REVERSED,
        r"r = -0\.81",
    ),
    "a grader's mark": named(Shipped("score_means_correct.jsonl"), ANSWERS, "response"),
    "a mark as true and false": named({"output": WORDS, "score": IS_RIGHT}, ANSWERS, "output"),
    "an answer key": named({"answer": KEY, "response": WORDS}, ANSWERS, "response"),
    "two names of labels": named({"label": TRUTH, "is_paraphrase": YES}, ANSWERS, "is_paraphrase"),
    "a verdict's probability": confident(
        {"verdict": WORDS, "probability": SURE}, "verdict", "probability"
    ),
    "a class and its score": confident({"label": YES, "score": SURE}, "label", "score"),
    "a class beside gold": confident(
        {"gold": TRUTH, "label": YES, "score": SURE}, "label", "score"
    ),
    "confidence on a scale": named(
        {"answer": WORDS, "confidence": P.index % 5 + 1}, ANSWERS, "answer"
    ),
    "a score against its answer": named({"answer": WORDS, "score": 1 - P}, ANSWERS, "answer"),
    "true labels first": Case(Shipped("true_label_first.txt"), refusal="holds the true labels"),
    "true labels first, and a pattern": Case(
        Shipped("true_label_first.txt"),
        pd.read_csv(FOLDER / "true_label_first.txt", sep="[: ]", header=None, engine="python")[
            1
        ].tolist(),
        options(column=2, pattern=r"1:(\S+)"),
    ),
    "true labels under any name": Case({"y": TRUTH, "raw": WITH_JUNK}, refusal="the true labels"),
    "an answer key beside prompts": Case({"answer": KEY, "prompt": "Same?"}, refusal="true labels"),
    "true labels, then scores": named(delimited(zip(TRUTH, P, strict=True), "\t"), SCORES, 2),
    "answers, then true labels": named(delimited(zip(YES, TRUTH, strict=True), "\t"), ANSWERS, 1),
    "a perfect model": Case({"id": IDS, "gpt": KEY}, TRUTH, says="equal the true labels"),
    "two classes of 0 and 1": Case(npy(np.c_[1 - YES, YES]), ANSWERS),
    "other words": asked({"prediction": SAME}, ANSWERS, "If 'same' is"),
    "other words, with confidence": asked(
        {"answer": SAME, "confidence": SURE}, SCORES, "If 'same'"
    ),
    "two models": named({"id": IDS, "bert": P, "gpt": YES}, ANSWERS, "gpt", "several"),
    "logits called score": asked({"score": LOGIT}, SCORES, "If they are logits", "outside 0..1"),
    "two unnamed logits": asked(npy(np.c_[LOGIT * 0, LOGIT]), SCORES, "If they are logits"),
    "signs": asked({"prediction": 2 * YES - 1}, ANSWERS, "If -1 is no"),
    "a blank answer": asked(
        {"id": IDS, "pred": ["", *YES[1:]]}, [None, *ANSWERS[1:]], "unanswered", "line 2"
    ),
    "ids that could be a ranking": Case(
        {"place": P.argsort().argsort() + 1, "score": P}, SCORES, COUNTED, "'place'", "If not"
    ),
    "ids of pairs that are numbered": Case(
        shuffled(pair=range(1, 13), score=P), SCORES, COUNTED, "'pair'", "If it does"
    ),
    "row numbers that could be ids": Case(BY_INDEX, ANSWERS, PLACED, "row numbers", "If the rows"),
    "ids that could be row numbers": Case(
        BY_INDEX,
        [*ANSWERS[1:], ANSWERS[0]],
        PLACED | options(reverse=False),
        ".",
        "If they are ids",
    ),
    "a missing id": Case({"id": IDS[1:], "score": 0.1}, refusal="for 1 pair: ids 101"),
    "a repeated id": Case({"id": [*IDS, 102], "score": 0.1}, refusal=r"id: '102' \(line 14\)"),
    "an unknown id": Case({"id": [*IDS, 99], "score": 0.1}, refusal="the split lacks: '99'"),
    "too few rows": Case("0.1\n0.2\n", refusal="2 rows and no ids.*12 pairs"),
    "a NaN": Case(npy(np.r_[np.nan, P[1:]]), refusal="1 score is blank, NaN.*row 1"),
    "two that do not add up": Case(npy(np.c_[P, P]), refusal="do not add up to 1"),
    "three classes": Case({"prob_0": P, "prob_1": P, "prob_2": P}, refusal="which column"),
    "three unnamed classes": Case(npy(np.c_[P, P, P]), refusal="which column"),
    "other labels": Case({"id": IDS, "label": YES[::-1].values, "score": P}, refusal="disagrees"),
    "other sentences": Case(TEXTS[::-1].assign(score=0.1), refusal="other sentences.*12 of 12"),
    "another split's ids": Case(
        {"id": "sample/dev/" + IDS.astype(str), "score": P}, refusal="those of sample/dev"
    ),
}

# Sentences for a challenge set.

SAID = ["Zoë left, then I did.", "It is cold."]
SENTENCES = {
    "one a line": Case(lines(SAID), SAID),
    "under a header": Case(lines(["Sentences", *SAID]), SAID),
    "as a spreadsheet saves one column": Case(delimited([[text] for text in SAID]), SAID),
    "an old encoding": Case("Ayşe left.".encode("cp1254"), ["Ayşe left."], {"encoding": "cp1254"}),
    "two columns of text": Case(
        delimited([["title", "body"], *zip(["A b", "C d"], SAID, strict=True)], "\t"),
        SAID,
        refusal="which column",
        fill={"column": "body"},
    ),
}


# One file of each kind, saved in all the ways that make no difference.


def as_frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0]).replace("", None)


def with_commas(rows):
    return [[str(x).replace(".", ",") if isinstance(x, float) else x for x in row] for row in rows]


SAVED_AS = {
    "tabs": lambda rows: delimited(rows, "\t", quoting=1),
    "bars, with CR": lambda rows: delimited(rows, "|", lineterminator="\r"),
    "CR CR LF": lambda rows: delimited(rows, lineterminator="\r\r\n").rstrip(),
    "decimal commas": lambda rows: delimited(with_commas(rows), ";").encode("utf-8-sig"),
    "UTF-16": lambda rows: delimited(rows, "\t").encode("utf-16"),
    "UTF-16 with no mark": lambda rows: delimited(rows).encode("utf-16-be"),
    "Windows-1252": lambda rows: delimited(rows).encode("cp1252"),
    "a title": lambda rows: "My file, final\n\n" + delimited(rows),
    "a padded title": lambda rows: "My file;;\nMade in May;;\n;;\n" + delimited(rows, ";"),
    "blank rows and columns": lambda rows: delimited(
        [["", row[0], "", *row[1:], ""] for row in rows], lineterminator="\n\n,,\n"
    ),
    "loud headers": lambda rows: [[f" {name.upper()} " for name in rows[0]], *rows[1:]],
    "two files joined": lambda rows: [*rows[:2], rows[0], *rows[2:]],
    "an index from pandas": lambda rows: as_frame(rows).to_csv(),
    "gzip": lambda rows: gzip.compress(delimited(rows).encode()),
    "JSON": lambda rows: as_frame(rows).to_json(orient="records"),
    "JSON Lines": lambda rows: as_frame(rows).to_json(orient="records", lines=True),
    "Parquet": lambda rows: as_frame(rows).to_parquet(),
    "xlsx": lambda rows: workbook({"about": [["Read me"]], "data": [["Title"], [], *rows]}),
}
TWO = {"rubric": {"dimensions": {"meaning": {"min": 1, "max": 5}, "ease": {"min": -2, "max": 2}}}}
# Each item's meaning and ease by Ann, then by Bo.
STUDY = [["007", 1, -2, 2, 0], ["1.10", 5, 2, "", 1], ["1.1", 3, 0, 3, -1], ["NA", 4, 1, 5, ""]]
CELLS = [(rater, dimension) for rater in ("Ann", "Bo") for dimension in ("meaning", "ease")]
LONG = [[row[0], *cell, value] for row in STUDY for cell, value in zip(CELLS, row[1:], strict=True)]
BOTH = {
    "meaning": {"Ann": [1, 5, 3, 4], "Bo": [2, "", 3, 5]},
    "ease": {"Ann": [-2, 2, 0, 1], "Bo": [0, 1, -1, ""]},
}
KINDS = {
    readers.read_pairs: (TABLE, ROWS, {}),
    readers.read_scores: ([["id", "score"], *zip(IDS, P, strict=True)], SCORES, {}),
    readers.read_ratings: ([["item", "rater", "dimension", "rating"], *LONG], BOTH, TWO),
    readers.read_sentences: ([["id", "text"], *enumerate(SAID)], SAID, {"column": "text"}),
}
GROUPS = [
    (readers.read_pairs, TABLES | PAIR_CASES),
    (readers.read_labels, LABEL_CASES),
    (readers.read_scores, PREDICTIONS),
    (readers.read_sentences, SENTENCES),
    *(
        (reader, {f"as {way}": Case(save(rows), *rest) for way, save in SAVED_AS.items()})
        for reader, (rows, *rest) in KINDS.items()
    ),
]
CASES = {
    f"{reader.__name__.removeprefix('read_')}: {name}": (reader, case)
    for reader, group in GROUPS
    for name, case in group.items()
}
