import re
import string
from html import unescape

import numpy as np
import pytest
from markdown_it.renderer import RendererHTML
from myst_parser.config.main import MdParserConfig
from myst_parser.parsers.mdit import create_md_parser

from paperlib.report.text import prose
from paperlib.words import listing

MYST = create_md_parser(
    MdParserConfig(enable_extensions={"dollarmath", "colon_fence"}), RendererHTML
)
HOSTILE = [
    "<script>alert(1)</script>",
    "$x$",
    "\n```{include} a.txt\n```",
    "{doc}`x`",
    "[a](b)",
    "% c",
    "1. a",
    "&amp;",
]


def shown(markdown):
    html = MYST.render(markdown).strip()
    body = re.sub("</?span>", "", html.removeprefix("<p>").removesuffix("</p>"))
    assert "<" not in body
    return unescape(body).strip()


@pytest.mark.parametrize("text", HOSTILE)
def test_a_value_stays_text_under_myst(text):
    assert shown(prose("{}", text)) == " ".join(text.split())


def test_random_punctuation_stays_text():
    rng = np.random.default_rng(0)
    for _ in range(300):
        text = "".join(rng.choice(list(string.punctuation + "a1"), 12))
        assert shown(prose("{}", text)) == text


def test_numbers_are_formatted_and_prose_is_escaped_once():
    assert prose("{:.1%} of {}", 0.835, prose("**{}**", "a_b")) == r"83.5% of **a\_b**"


def test_listing():
    assert [listing("abc"[:n]) for n in range(4)] == ["none", "a", "a and b", "a, b and c"]
    assert listing("abcde", most=3) == "a, b and 3 more"
