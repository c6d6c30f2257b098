"""Pictures of what exact searches return."""

import matplotlib.pyplot as plt
import pytest

import manyways as mw
from manyways.scores import cost, limit, total


def fan(count):
    """Parallel edges, each more expensive than the last and with a lower toll."""
    tolls = range(count, 0, -1)
    return mw.Graph([0] * count, [1] * count, range(1, count + 1), coords=[(0, 0), (1, 1)], attrs={"toll": tolls})


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("count", [2, 40])
def test_a_front_has_its_chart_and_names_its_ends(count):
    front = mw.pareto(fan(count), 0, 1, cost, total("toll"))
    for figure in (mw.plots.figure_of(front), front.plot().figure):
        plan, chart = figure.axes
        assert plan.get_title() == f"the whole exact front: {count} routes"
        assert {f"0: 1 and {count}", f"{count - 1}: {count} and 1"} <= set(legend_of(plan))
        assert chart.lines[0].get_xydata().tolist() == [[at + 1, count - at] for at in range(count)]
        assert len(chart.texts) == min(count, 6)
    assert "not proven" in front[:2].plot(plt.subplots()[1]).get_title()
    with pytest.raises(mw.InputError, match="two scores"):
        mw.plots.plot_front(front, cost)
    plt.close("all")


def test_a_proven_choice_has_no_history_or_candidates():
    (plan,) = mw.plots.figure_of(mw.optimize(fan(5), 0, 1, cost + limit(total("toll"), 2))).axes
    assert plan.get_title() == "proven best"
    assert legend_of(plan) == ["best: cost 4, score 4", "shortest: cost 1, rejected", "start", "goal"]
