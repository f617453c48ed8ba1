"""A function's revision tells its versions apart, and nothing else changes it.

The programs are run by `exec`, so their source is not to be had.
"""

import functools
import os
import subprocess
import sys

import numpy as np
import pytest

from paws_utils import load_scorer

IMPORTS = """import collections, dataclasses, enum, functools, re, types
import numpy as np, pandas as pd
"""
PAIRS = [("one", "two"), ("three", "four"), ("five", "six")]
# In each, @ is a value that the function reads from outside itself.
READS = {
    "its code": "def score(a, b): return @",
    "a lambda": "score = lambda a, b: @",
    "a global": "W = @\ndef score(a, b): return W",
    "in a comprehension": "W = @\ndef score(a, b): return max([W for _ in a])",
    "a default": "def score(a, b, w=@): return w",
    "a keyword's default": "def score(a, b, *, w=@): return w",
    "a closure": "def make(w): return lambda a, b: w\nscore = make(@)",
    "a partial": "score = functools.partial(lambda w, a, b: w, @)",
    "a helper": "def helper(): return @\ndef score(a, b): return helper()",
    "a cached helper's global": "W = @\n@@functools.cache\ndef helper(a): return W\n"
    "def score(a, b): return helper(a)",
    "itself": "W = @\ndef score(a, b): return score(a[1:], b) if a else W",
    "a set": "S = {'x', 'y', 'z', str(@)}\ndef score(a, b): return a in S or b in {'p', 'q', 'r'}",
    "a nested dict": "C = {'w': [0, {'x': @}]}\ndef score(a, b): return C['w'][1]['x']",
    "a long array": "A = np.zeros(9999)\nA[5000] = @\ndef score(a, b): return A.max()",
    "a table": "T = pd.DataFrame({'w': [@], 'x': 'y'})\ndef score(a, b): return T.w[0]",
    "a default value": "D = collections.defaultdict(lambda: @)\ndef score(a, b): return D[a]",
    "a sparse array": "from scipy.sparse import csr_array\nS = csr_array([[@]])\n"
    "def score(a, b): return S[0, 0]",
    "a library's function": "F = np.minimum if @ < 0.5 else np.maximum\n"
    "def score(a, b): return F(0, 1)",
    "beside a logger": "import logging\nLOG = logging.getLogger('own')\n"
    "def score(a, b):\n LOG.debug(a)\n return @",
    "a pattern": "P = re.compile(str(@))\ndef score(a, b): return bool(P.match(a))",
    "a namespace": "N = types.SimpleNamespace(w=@)\ndef score(a, b): return N.w",
    "an enum": "class E(enum.Enum): W = @\ndef score(a, b): return E.W.value",
    "a dataclass": "@@dataclasses.dataclass(slots=True)\nclass M:\n w: float\n"
    " def __call__(self, a, b): return self.w\nscore = M(@)",
    "a method's helper": "class M:\n def part(self): return @\n"
    " def score(self, a, b): return self.part()\nscore = M().score",
    "what fit set": "class M:\n def fit(self, w): self.w = w\n"
    " def __call__(self, a, b): return self.w\nscore = M()\nscore.fit(@)",
    "an estimator": "from sklearn.dummy import DummyRegressor\n"
    "M = DummyRegressor().fit([[0]], [@])\ndef score(a, b): return M.predict([[0]])[0]",
    "a tree": "from sklearn.tree import DecisionTreeRegressor\n"
    "M = DecisionTreeRegressor().fit([[0]], [@])\ndef score(a, b): return M.predict([[0]])[0]",
    "beside a memo": "W, MEMO = @, {}\ndef score(a, b):\n MEMO[a, b] = W\n return MEMO[a, b]",
    "beside a log": "W, LOG = @, []\ndef score(a, b):\n LOG.append(a)\n return W",
    "beside a counter": "W, N = @, 0\ndef score(a, b):\n global N\n N += 1\n return W",
    "beside a counter in its dict": "C = {'w': @, 'calls': 0, 'log': []}\n"
    "def score(a, b):\n C['calls'] += 1\n C['log'].append(a)\n return C['w']",
    "through a lazy global": "W = @\ndef score(a, b):\n global M\n M = [W]\n return M[0]",
    "beside an object's state": "class M:\n def __init__(self):\n"
    "  self.w, self.n, self.memo = @, 0, {}\n"
    " @@functools.cached_property\n def lazy(self): return self.w\n"
    " def keep(self, a): self.memo[a] = self.last = 1\n"
    " def __call__(self, a, b):\n  self.n += 1\n  self.keep(a)\n  return self.lazy\nscore = M()",
}


def program(case, value):
    return IMPORTS + READS[case].replace("@@", "\0").replace("@", str(value)).replace("\0", "@")


def revision(text, namespace):
    exec(text, namespace)
    return load_scorer(namespace["score"]).revision


@pytest.mark.parametrize("case", READS)
def test_a_revision_changes_with_what_the_function_reads_and_with_nothing_else(case):
    kernel = {"__name__": "__main__"}
    first = revision(program(case, 0.25), kernel)
    for pairs in (PAIRS[:2], PAIRS):
        load_scorer(kernel["score"]).predict(pairs)
        assert load_scorer(kernel["score"]).revision == first
    assert revision(program(case, 0.75), kernel) != first
    assert revision("UNRELATED = object()\n\n# A remark.\n" + program(case, 0.25), kernel) == first


@pytest.mark.slow
def test_a_revision_is_the_same_in_another_process():
    programs = [program(case, 0.25) for case in READS]
    script = f"""from paws_utils import load_scorer
for text in {programs!r}:
    exec(text, kernel := {{"__name__": "__main__"}})
    print(load_scorer(kernel["score"]).revision)"""
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    there = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    assert there.split() == [revision(text, {"__name__": "__main__"}) for text in programs]


@pytest.mark.slow
def test_a_revision_covers_the_weights_of_a_network(hf):
    text = """import torch
torch.manual_seed({})
network = torch.nn.Sequential(torch.nn.Linear(99, 99))
def score(a, b): return network.eval()(torch.ones(99)).sigmoid()[0]"""
    first, again, other = (revision(text.format(seed), {}) for seed in (0, 0, 1))
    assert first == again != other


def test_a_constant_that_changes_between_loading_and_scoring_gives_a_new_revision():
    kernel = {"__name__": "__main__"}
    exec(program("beside a memo", 0.25), kernel)
    scorer = load_scorer(kernel["score"])
    kernel["W"] = 0.75
    scorer.predict(PAIRS)
    assert load_scorer(kernel["score"]).revision != scorer.revision


def test_an_object_that_refuses_to_be_read_does_not_stop_scoring():
    class Remote(dict):
        def __iter__(self):
            raise ConnectionError

    remote = Remote()
    assert load_scorer(lambda a, b: len(remote))("a", "b") == 0


def test_an_option_that_is_an_object_is_recorded_by_its_content_and_not_its_address():
    def setting(option):
        scorer = load_scorer(lambda a, b, option: 0.5, options={"option": option})
        return scorer.settings["option"]

    assert setting(["a", 1]) == "['a', 1]"
    for make in (lambda n: functools.partial(max, n), lambda n: np.r_[0:999, n, 0:999]):
        assert setting(make(1)) == setting(make(1)) != setting(make(2))
    assert "0x" not in setting([object()])
