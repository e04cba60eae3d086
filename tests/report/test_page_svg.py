from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextToPath

from causal_env.drawing.svg_sheet import text_width
from causal_env.report.charts import Axis, Chart, Line
from causal_env.report.page_svg import page_svg, scale_of


def test_a_point_reads_off_the_ticks_at_its_value():
    look = {"color": "red", "linestyle": "", "marker": "s", "zorder": 1}
    chart = Chart(Axis("x", (-1, 11)), Axis("y", (0, 1), share=True), [], [Line([7], [0.3], look)])
    parts = list(ElementTree.fromstring(page_svg(chart)))
    [corners] = [part.get("points") for part in parts if part.get("fill") == "red"]
    x, y = np.mean([np.array(pair.split(","), float) for pair in corners.split()], axis=0)
    at = {
        part.text: np.array(part.get("transform")[10:].partition(")")[0].split(), float)
        for part in parts
        if part.text
    }
    assert x == pytest.approx((at["6"][0] + at["8"][0]) / 2, abs=0.2)
    assert y == pytest.approx((at["20%"][1] + at["40%"][1]) / 2, abs=0.2)


@pytest.mark.parametrize(
    "values", [[], [0], [np.nan, 5], [-3e-9, 1e-9], [1e12, 1e12 + 1], [-7, -6.5], [1, 4e20]]
)
def test_any_values_get_a_few_short_ticks_within_the_axis(values):
    low, high, ticks = scale_of(Axis(""), values)
    assert 2 <= len(ticks) <= 8
    assert all(low <= value <= high for value in [*ticks.values(), *values[1:]])
    assert all(float(t.replace(",", "").replace("−", "-")) == v for t, v in ticks.items())


@pytest.mark.parametrize("dearest", [6, 1.3e6, 6e10])
def test_the_labels_of_large_costs_stay_apart(dearest):
    legend = [("knowledge-gradient", {"color": "red", "linewidth": 1})]
    chart = Chart(Axis("", (0, dearest)), Axis("", (0, 1), share=True), legend, [])
    ends = [
        float(part.get("transform")[10:].split()[0]) + side * text_width(part.text, 9) / 2
        for part in ElementTree.fromstring(page_svg(chart))
        if (part.text or "").replace(",", "").isdigit()
        for side in (-1, 1)
    ]
    assert len(ends) >= 4 and ends == sorted(ends)


@pytest.mark.parametrize("text", ["V11", "illicit_drug", "MMP9 WNT", "knowledge-gradient (ref.)"])
def test_a_texts_width_is_near_the_fonts_own(text):
    measured = TextToPath().get_text_width_height_descent(text, FontProperties(size=10), False)
    assert text_width(text, 10) == pytest.approx(measured[0], rel=0.06)
