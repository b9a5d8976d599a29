"""The project as a whole: its package, and the code that its docs show."""

import inspect
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile

import pytest

import golf_agents
import golf_env
import golf_env.model
from support import ROOT, python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_importing_and_asking_for_help_load_nothing_heavy():
    printed = python(
        "import sys, gymnasium, golf_env, golf_agents.cli.commands as cli\n"
        "env = gymnasium.make('GolfCourse-v0'); env.reset(); env.step(7)\n"
        "cli.app(['--help'], standalone_mode=False)\n"
        "print(sorted({'numba', 'PIL', 'torch', 'matplotlib', 'jax'} & sys.modules.keys()))"
    )
    assert "compare" in printed
    assert printed.splitlines()[-1] == "[]"


@pytest.mark.parametrize("package", [golf_env, golf_agents])
def test_every_export_exists_and_is_documented(package):
    manual = "".join(page.read_text() for page in PAGES)
    for name in package.__all__:
        assert getattr(package, name) is not None
        assert re.search(rf"\b{name}\b", manual), name


@pytest.mark.parametrize("package", [golf_env, golf_env.model, golf_agents])
def test_every_public_function_says_what_it_takes_and_returns(package):
    silent = []
    for name in package.__all__:
        if inspect.isfunction(function := getattr(package, name)):
            signature, text = inspect.signature(function), inspect.getdoc(function)
            silent += [
                f"{name}({p})" for p in signature.parameters if not re.search(rf"\b{p}\b.*:", text)
            ]
            if signature.return_annotation and not re.search("Returns:|Yields:", text):
                silent.append(name)
    assert silent == []


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    folders = {"golf_env": "golf_env", **settings["package-dir"]}
    ignored = shutil.ignore_patterns("__pycache__")
    expected = set()
    for package, folder in folders.items():
        copy = shutil.copytree(ROOT / folder, tmp_path / folder, ignore=ignored)
        files = (path.relative_to(copy) for path in copy.rglob("*") if path.is_file())
        expected |= {f"{package.replace('.', '/')}/{file.as_posix()}" for file in files}
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next((tmp_path / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if "dist-info" not in name} == expected


def test_each_example_is_run_by_a_test():
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    checked = set(re.findall(r'run_example\(\s*"(\w+)"', tests))
    assert {path.stem for path in (ROOT / "examples").glob("*.py")} - checked == set()


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.slow] * (page.stem == "tutorial")) for page in PAGES],
    ids=lambda page: page.name,
)
def test_each_pages_code_runs_and_its_links_lead_somewhere(page):
    text, names = page.read_text(), {}
    if page.name != "libraries.md":  # `make test-libraries` runs that one
        for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
            exec(block, names)
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
