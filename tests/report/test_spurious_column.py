import pandas as pd
import pytest

from causal_env.report.boards import boards
from tests.helpers import rows, setups, share


@pytest.mark.parametrize("start", ["essential", "none"])
def test_spurious_edges_get_a_column_only_where_there_are_any(start):
    played = rows(setups("no-graph", 8, {"lab.start": start}), "aci")
    (board,) = boards(pd.DataFrame(played).assign(variant="", reference=False, seed=0))
    assert ("spurious" in [column.name for column in board.measures]) == (start == "none")
    assert board.rows[0]["spurious"] == pytest.approx(share(played, "spurious"))
