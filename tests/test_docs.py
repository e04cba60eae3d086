"""The manual's code runs, and its links and names are real."""

import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

from causal_env.catalog import agent_names
from causal_env.lab.scenario import Rules, Weights
from causal_env.worlds.sources.random_worlds import RandomWorlds

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [p for p in PAGES if python_blocks(p)], ids=lambda page: page.name)
def test_a_pages_code_runs_in_an_empty_folder(page, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(python_blocks(page)))
    run = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_manual_covers_every_page_agent_and_key():
    readme, scenarios = (ROOT / "README.md").read_text(), (ROOT / "docs/scenarios.md").read_text()
    methods = (ROOT / "docs/methods.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in agent_names() if f"`{name}`" not in methods] == []
    keys = [*Rules.model_fields, *Weights.model_fields, *RandomWorlds.model_fields]
    assert [name for name in keys if f"`{name}`" not in scenarios] == []


def names_on_the_api_page():
    """Yield the package and the name of each entry. A row's package is its own or its heading's."""
    for line in (ROOT / "docs/api.md").read_text().splitlines():
        if line.startswith(("## ", "| `")):
            listed = line.rsplit("|", 2)[0]  # without the purpose
            for word in re.findall(r"`([\w.]+)`", listed):
                if word.startswith("causal_env"):
                    package = importlib.import_module(word)
                else:
                    yield package, word


def test_the_api_page_names_every_public_name_and_only_real_ones():
    listed = {name: getattr(package, name) for package, name in names_on_the_api_page()}
    for stub in [ROOT / "causal_env/__init__.pyi", *ROOT.glob("causal_env/*/__init__.pyi")]:
        package = importlib.import_module(".".join(stub.parent.relative_to(ROOT).parts))
        assert [n for n in package.__all__ if listed.get(n) is not getattr(package, n)] == []


def test_the_code_points_only_at_real_pages():
    folders = ("causal_env", "agents", "benchmarks", "examples")
    sources = [path for folder in folders for path in ROOT.glob(f"{folder}/**/*.py")]
    named = {page for path in sources for page in re.findall(r"docs/\S+\.md", path.read_text())}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def test_the_architecture_page_names_every_package_and_only_real_files():
    page, root = (ROOT / "docs/architecture.md").read_text(), ROOT / "causal_env"
    packages = {path.parent.name for path in root.glob("**/__init__.py")} - {root.name}
    assert [name for name in packages if f"`{name}/`" not in page] == []
    files = re.findall(r"`((?!causal_env/)[\w/]+\.py)`", page)
    assert files and [name for name in files if not (root / name).exists()] == []


def test_users_are_shown_no_import_below_a_package():
    shown = [*PAGES, *ROOT.glob("examples/*.py")]
    texts = [path.read_text() for path in shown]
    for path in [*ROOT.glob("causal_env/**/*.py"), *ROOT.glob("agents/*.py")]:
        texts += re.findall(r">>> .*", path.read_text())
    assert re.findall(r"(?:from|import) causal_env\.\w+\.\w+", "\n".join(texts)) == []


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^pip install .*pytest[^#\n]*", (ROOT / "README.md").read_text(), re.M)
    assert command.strip() in (ROOT / ".ci/run").read_text()
