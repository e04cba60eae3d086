"""A program that follows the manual of an earlier release keeps working."""

import subprocess
import sys

import pytest

from tests.test_docs import ROOT, python_blocks

PAGES = {
    "3a8bea6": """README advising design environment learned-agents results scenarios tournaments
        worlds writing-an-agent""",
    "64fd433": """advice-reference agent-contract belief concepts design environment goals
        rl-and-language-models studies worlds writing-an-agent""",
}


@pytest.mark.parametrize(
    ("release", "name"), [(release, name) for release in PAGES for name in PAGES[release].split()]
)
def test_a_released_pages_code_runs_unchanged(release, name, tmp_path):
    page = "README.md" if name == "README" else f"docs/{name}.md"
    try:
        text = subprocess.check_output(["git", "show", f"{release}:{page}"], cwd=ROOT)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("needs a git clone that holds the release")
    (tmp_path / "page.md").write_bytes(text)
    blocks = python_blocks(tmp_path / "page.md")
    assert blocks
    if (ROOT / page).exists() and blocks == python_blocks(ROOT / page):
        pytest.skip("the code is today's, which test_docs.py runs")
    (tmp_path / "page.py").write_text("\n".join(blocks))
    run = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
