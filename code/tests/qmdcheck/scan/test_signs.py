"""The signs of a slip, and their weights."""

import pytest

from qmdcheck.scan import signs
from qmdcheck.scan.inquiry import Inquiries
from qmdcheck.scan.limits import MOST_FOR_A_SEARCH
from qmdcheck.scan.search import Search


@pytest.fixture
def signs_of(read):
    """Those of the first mend of the last step."""

    def found(tex, before="Then"):
        reader, formula = read(tex, before)
        inquiry = Inquiries(reader.definitions).of(reader.steps[formula][-1]).suspect()
        repair = next(Search(inquiry).repairs(MOST_FOR_A_SEARCH))
        return signs.of_step(inquiry) | signs.of_repair(repair)

    return found


def test_each_sign_has_a_weight_and_each_weight_a_sign(signs_of):
    search, report = signs.weights()["search"], signs.weights()["report"]
    assert {*search, *report} == set(signs_of("(a - b)^2 = a^2 + 2 a b + b^2"))


def test_no_sign_counts_against_its_meaning():
    for weights in signs.weights().values():
        assert all(weights[name] > 0 for name in weights.keys() - {"constant"})


@pytest.mark.parametrize(
    ("likelier", "other"),
    [
        (("(a - b)^2 = a^2 + 2 a b + b^2",), ("(a - b)^2 = a^2 + b^2",)),
        (
            ("(u + c)^2 = u^2 + 3 u c + c^2",),
            ("(u + c)^2 = u^2 + 3 u c + c^2", "They are orthogonal. Hence"),
        ),
        (
            ("u - u^2 + q = (1 - u) q", "Let $q = 1 - u$."),
            ("u - u^2 + q = (1 - u) q", "Let $q = 1 - u$." + " More words." * 400),
        ),
    ],
)
def test_the_score_follows_the_evidence(signs_of, likelier, other):
    scores = [signs.score("report", signs_of(*case)) for case in (likelier, other)]
    assert scores[0] > scores[1]
