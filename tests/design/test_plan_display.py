from causal_env import Diagram, min_cost_design


def test_a_notebook_shows_a_plan_as_a_table_in_which_names_stay_text():
    diagram = Diagram(["<x>", "y"], [("<x>", "y")], [("<x>", "y")])
    page = min_cost_design(diagram, ["<x>"], ["y"], costs={"<x>": 2.5, "y": 1})._repr_html_()
    assert "1 experiment at a cost of 2.5: the least possible" in page
    assert "<td>do {&lt;x&gt;}</td>" in page
    assert "<x>" not in page
