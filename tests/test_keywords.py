"""The exported functions answer a wrong keyword with the right one, and are otherwise themselves."""

import inspect
import pickle
import re

import pytest
from support import run_python

import hf_persuasion
from hf_persuasion.analysis import tagging

FUNCTIONS = [name for name in hf_persuasion._EXPORTS if name.islower()]


@pytest.mark.parametrize(
    ("name", "keyword", "fix"),
    [
        ("estimate", "group", "write read=ReadOptions(group=...)"),
        ("train", "multi_label", "write read=ReadOptions(multi_label=...)"),
        ("train", "teacher", "write settings=Settings(teacher=...)"),
        ("analyze", "text_column", "write read=ReadOptions(text_column=...)"),
        ("analyze", "text_col", "did you mean read=ReadOptions(text_column=...)?"),
        ("edits", "ouput", "did you mean output=...?"),
        ("compare", "group", "it takes texts, model, context, device"),
    ],
)
def test_a_wrong_keyword_names_the_right_one(name, keyword, fix):
    with pytest.raises(TypeError, match=re.escape(f"{name}() has no keyword '{keyword}'; {fix}")):
        getattr(hf_persuasion, name)("missing.csv", **{keyword: 1})


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_pickles_as_itself(name):
    function = getattr(hf_persuasion, name)
    assert pickle.loads(pickle.dumps(function)) is function


def test_signature_and_docs_are_the_functions_own():
    assert inspect.signature(hf_persuasion.analyze) == inspect.signature(tagging.analyze)
    assert hf_persuasion.analyze.__doc__ == tagging.analyze.__doc__


def test_the_answer_loads_no_torch():
    code = """
import json, sys, hf_persuasion
try:
    hf_persuasion.sample("a.csv", text_column="a")
except TypeError as error:
    print(json.dumps(["ReadOptions" in str(error), "torch" in sys.modules]))
"""
    assert run_python(code) == [True, False]
