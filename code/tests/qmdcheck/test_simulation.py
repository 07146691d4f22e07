"""The bands have the false-alarm rate and the power that they claim."""

import numpy as np
import pytest
from scipy import signal, stats

from qmdcheck import simulation as module
from qmdcheck.simulation import Simulation


def covers(band, truth):
    return bool(np.all(abs(band.centre - truth) <= band.radius))


def autoregression(rng, size, memory=0.9):
    return signal.lfilter([1], [1, -memory], rng.normal(size=size + 500))[500:]


COMPARISONS = {
    "mean": lambda s: covers(s.mean(s.rng.exponential(size=2000), moments=np.inf), 1),
    "chain": lambda s: covers(
        s.mean(autoregression(s.rng, 40_000), moments=np.inf, chain=True), 0
    ),
    "proportion": lambda s: covers(s.proportion(s.rng.random(2000) < 0.3), 0.3),
    "law": lambda s: s.in_law()(s.rng.normal(size=2000), stats.norm),
}


@pytest.mark.parametrize("kind", COMPARISONS)
def test_alarms_come_at_the_rate_asked_for(kind, monkeypatch, simulation):
    """The book's own rate is too small to observe, so this asks for one in five."""
    monkeypatch.setattr(module, "FALSE_ALARM_RATE", 0.2)
    monkeypatch.setattr(module, "APPROXIMATION_MARGIN", 1)
    alarms = sum(not COMPARISONS[kind](simulation) for _ in range(300))
    assert stats.binomtest(alarms, 300, 0.2).pvalue > 1e-8


def test_twice_the_detectable_error_is_detected(simulation):
    band = simulation.mean(simulation.rng.normal(size=10_000), moments=np.inf)
    (detectable,) = simulation.detectable
    assert covers(band, 0) and not covers(band, 2 * detectable)
    assert not simulation.in_law()(simulation.rng.normal(0.2, size=10_000), stats.norm)


def test_each_use_of_a_judge_is_counted(simulation):
    judge = simulation.in_law()
    assert all(judge(simulation.rng.normal(size=2000), stats.norm) for _ in range(3))
    assert len(simulation.detectable) == 3


def test_an_allowance_for_bias_widens_the_band(simulation):
    draws = simulation.rng.normal(0.5, size=10_000)
    assert not covers(simulation.mean(draws, moments=4), 0)
    assert covers(simulation.mean(draws, moments=4, bias=0.5), 0)


def test_refusals(simulation):
    draws = simulation.rng.normal(size=4000)
    with pytest.raises(ValueError, match="4 finite moments"):
        simulation.mean(draws, moments=2)
    with pytest.raises(ValueError, match="2000 draws"):
        simulation.mean(draws[:100], moments=4)
    with pytest.raises(ValueError, match="autocorrelation"):
        simulation.mean(draws.cumsum(), moments=4, chain=True)
    with pytest.raises(FloatingPointError):
        simulation.proportion(draws * np.nan)


def test_a_deep_run_draws_more():
    assert Simulation(0, effort=50).size(100) == 5000


def test_the_books_rate_is_enforced(book):
    book.append(
        "```{python}\ndef test_many(simulation):\n    for _ in range(501):\n"
        "        assert simulation.mean(range(2000), moments=4)\n```"
    )
    result = book.run()
    assert result.ret == 1
    assert "false-alarm rate is 1.0e-04" in result.stdout.str()
