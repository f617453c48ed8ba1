"""The examples of the manual's pages on models give what they show."""

import doctest
import re

import pytest

from paws_utils import InputError, load_scorer
from support import ROOT, require


@pytest.mark.slow
def test_the_models_that_need_no_training_data(hf):
    page = ROOT / "docs" / "models.md"
    for model in set(re.findall(r'"((?:nli|embedding):[^"]+)"', page.read_text())):
        try:
            load_scorer(model)
        except InputError as error:
            require("Cannot find the model" not in str(error), f"needs to download {model}")
    failed, attempted = doctest.testfile(str(page), module_relative=False)
    assert (failed, attempted) == (0, 6)


def test_a_trial_of_a_judge_leaves_the_other_pairs_to_pay_for(server):
    page = (ROOT / "docs" / "judges.md").read_text()
    *steps, last = "".join(re.findall(r"(?s)```python\n(.*?)```", page)).splitlines()
    exec("\n".join(steps), names := {})
    assert eval(last, names) == int(last.rpartition("#")[2]) == 120 - len(server.requests)
