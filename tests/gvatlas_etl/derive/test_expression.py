import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gvatlas import InputError
from gvatlas_etl.derive.expression import calculate

MEASURES = {"a": 6, "b": 3, "gap": math.nan, "% poor": 10, "GEO.x": 2, "2017_n": 7, 'say "x"': 1}


def value(text):
    return calculate(text, lambda name: np.array([MEASURES[name]], dtype=float), 1)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a - b - 1", 2),
        ("a / b * 2", 4),
        ("1 + a * b ^ 2", 55),
        ("2 ** 3 ^ 2", 512),
        ("-b^2", -9),
        ("2^-1 * a", 3),
        ("1e2 * .5", 50),
        ('"% poor" + GEO.x + 2017_n + "say ""x"""', 20),
        ("LOG(exp(a)) + sqrt(abs(-9)) + log10(100)", 11),
        ("max(a, b, 7) - min(a, b)", 4),
        ("coalesce(gap, a / 0, b)", 3),
    ],
)
def test_arithmetic_follows_the_usual_rules(text, expected):
    assert value(text) == pytest.approx(expected)


@pytest.mark.parametrize(
    "text",
    ["gap + 1", "0 * gap", "gap ^ 0", "max(a, gap)", "a / 0", "1 / (a / 0)", "log(0)", "9^9^9"],
)
def test_an_unknown_or_undefined_step_gives_null(text):
    assert math.isnan(value(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "ends"),
        ("a +", "ends"),
        ("(a", r"needs '\)'"),
        ("a b", "'b' at character 3"),
        ("a; DROP TABLE core.tract", "';' at character 2"),
        ("__import__('os')", "no function '__import__'"),
        ("log(a, b)", "one argument"),
        ("(" * 60 + "a" + ")" * 60, "nested"),
        ("-" * 5000 + "a", "nested"),
        ("a+" * 20_000 + "a", "longer"),
    ],
    ids=lambda text: text[:20],
)
def test_other_text_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        value(text)


def test_a_long_sum_is_not_deep():
    assert value(" + ".join(["a"] * 2000)) == 12_000


@given(
    st.lists(
        st.tuples(st.sampled_from("+-"), st.lists(st.integers(1, 9), min_size=1, max_size=4)),
        min_size=1,
    )
)
def test_a_sum_of_products_needs_no_brackets(terms):
    text = " ".join(sign + "*".join(map(str, factors)) for sign, factors in terms)
    assert value(text) == sum(int(f"{sign}1") * math.prod(factors) for sign, factors in terms)
