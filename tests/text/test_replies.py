import pytest

from causal_env import IllegalChoiceError
from causal_env.text.replies import Reply

NAMES = ["Y", "X1", "X12", "heart rate", "IL-6 (pg/mL)", "a", "A", "p44_42"]


@pytest.mark.parametrize(
    ("text", "assignments"),
    [
        ("SET X1 = 2", [(1, 2)]),
        ("set x12=-1.5e0.", [(2, -1.5)]),
        ("**SET** `X12` = **−.5**", [(2, -0.5)]),
        ("Sure! Here it is:\n\n```text\nSET X1 = 2\n```\nLet me know the result.", [(1, 2)]),
        ("SET: X1 = HIGH  # far from the mean", [(1, "high")]),
        ("SET X1", [(1, None)]),
        (r"$\boxed{\text{SET X1 = 2}}$", [(1, 2)]),
        ('"SET X1 = random"', [(1, "random")]),
        ('{"command": "SET X1 = 2"}', [(1, 2)]),
        ("<think>\nSET X12 = 1\nor STOP?\n</think>\nSET X1 = 2", [(1, 2)]),
        ("I could set X12 = 2, or stop.\nSET X1 = 2", [(1, 2)]),
        ("Options:\n1. SET X12 = 2\n2. STOP\n\n**Final answer:** SET X1 = 2", [(1, 2)]),
        ("- SET X12 = 2\n- STOP\n### Decision:\n```\nSET X1 = 2\n```", [(1, 2)]),
        ("Setting X12 = 2 gave a clear shift.\nSET X1 = 2", [(1, 2)]),
        ("Setting X12 = 2 gave a clear shift, so we are done.\nSTOP", []),
        ("SET X1 = 2\nTo repeat:\nset X1 to 2.0", [(1, 2)]),
        ("SET X1 = 2, X12 = low", [(1, 2), (2, "low")]),
        ("SET Heart Rate = 60", [(3, 60)]),
        ("SET IL-6 (pg/mL) = 3", [(4, 3)]),
        ("SET A = 1", [(6, 1)]),
        ("SET p44_42 = 1", [(7, 1)]),
        ("do(X1 = -2)", [(1, -2)]),
        ("X12 is dear. Action: SET X1, X12", [(1, None), (2, None)]),
        ("It would be a mistake to set X1 to 2.\nSTOP", []),
        ("Stop now? There is no reason to stop.\nSET X1 = 2", [(1, 2)]),
        ("Set the dear ones aside.\nSET X1 = both ends", [(1, "both ends")]),
        ("stop", []),
        ("I could set X1 = 2, but it is too dear.\n\n**STOP**", []),
    ],
)
def test_replies_as_models_write_them(text, assignments):
    assert list(Reply(text, NAMES).assignments()) == assignments


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "no SET or STOP"),
        ("The bus stop is unstoppable", "no SET or STOP"),
        ("Should I stop?", "no SET or STOP"),
        ("I can't stop.", "no SET or STOP"),
        ("<think>\nSET X1 = 2\nbut wait, perhaps", "no SET or STOP"),
        ("SET <variable> = <value>\nSTOP", "exact name"),
        ("SET X1 = 2\nSET X12 = 2\nSTOP", "several different"),
        ("Action: SET X1 = 2\nOn second thoughts:\nSTOP", "several different"),
        ("SET X1 = 2 or STOP", "stand alone"),
        ("set x123 = 2\nSTOP", "exact name"),
        ("SET X1 2", "one plain number"),
        ("SET " + "a, " * 5000 + "b", "exact name"),
        ("SET X1 = 1,5", "one plain number"),
        ("SET X1 = 2*3", "one plain number"),
        ("SET X1 = 1/2", "one plain number"),
        ("SET X1 -> -2", "one plain number"),
        ("SET X1 (-2)", "one plain number"),
        ("SET X1: minus two", "one plain number"),
        ("SET X1 = 2 sd", "one plain number"),
        ("We already set X1 = 2 and saw nothing.", "no SET or STOP"),
        ("SET X1 = nan", "one plain number"),
        ("SET X1 = print(2)", "one plain number"),
        ("set " * 6000, "longer than"),
    ],
    ids=lambda text: text[:30],
)
def test_unclear_replies_are_refused_with_the_reason(text, reason):
    with pytest.raises(IllegalChoiceError, match=reason):
        Reply(text, NAMES).assignments()


@pytest.mark.parametrize(
    "text",
    [
        "It would be a mistake to set X1 to 2",
        "There is no reason to stop",
        "Set X1 to 2 and you waste the budget.",
        "SET X1 = 2 is what a fool would do",
        "Stop: that is the last thing to do.",
        "STOP? Never.",
        "The worst choice: SET X1 = 2",
        "Nobody would say so: STOP",
        "Answer: set X1 to 2 only if it were free",
        "My colleague wants to intervene on X12 at 2.",
    ],
)
def test_a_command_in_prose_is_not_carried_out(text):
    with pytest.raises(IllegalChoiceError, match=r"line of its own|stand alone"):
        Reply(text, NAMES).assignments()


def test_arrows_count_only_on_lines_that_orient():
    text = "Perhaps Y -> X1.\n- Orient x12 → X1 -> Y\nORIENT: heart rate -> Y, a --> A, X1 -> Y"
    assert Reply(text, NAMES).arrows() == [(2, 1), (1, 0), (3, 0), (5, 6)]


@pytest.mark.parametrize("text", ["ORIENT X1 -> X99", "ORIENT X1 -> Y, X12 <- Y"])
def test_an_unclear_arrow_is_refused(text):
    with pytest.raises(IllegalChoiceError, match="name -> name"):
        Reply(text, NAMES).arrows()
