"""The manual's examples, checked against the product."""

import ast
import inspect
import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer

import foreshock
from foreshock.cli import app
from foreshock.sources.simulated import TRUE_DRIVERS
from foreshock.studies.schema import Study

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
}
MANUAL = "\n".join(PAGES.values())


def blocks(language, text=MANUAL):
    found = re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return [code for named, code in found if named == language]


def commands():
    lines = "".join(blocks("sh") + blocks("")).replace("\\\n", " ").splitlines()
    found = (
        re.match(r"(?:\$ |\.venv/bin/)?foreshock (.*?)(?: [>|] [^\"]*)?$", line) for line in lines
    )
    return sorted({match[1] for match in found if match})


@pytest.mark.parametrize("line", commands())
def test_each_command_is_accepted(line):
    name, *arguments = shlex.split(line, comments=True)
    context = typer.main.get_command(app).commands[name].make_context(name, arguments)
    assert not context.args


def test_each_python_call_fits_its_function():
    calls = [
        node
        for node in ast.walk(ast.parse("".join(blocks("python"))))
        if isinstance(node, ast.Call) and re.fullmatch(r"foreshock\.\w+", ast.unparse(node.func))
    ]
    assert calls
    for call in calls:
        signature = inspect.signature(getattr(foreshock, call.func.attr))
        signature.bind(*call.args, **{keyword.arg: keyword.value for keyword in call.keywords})


@pytest.mark.parametrize(
    "text",
    [
        text
        for text in blocks("toml")
        if tomllib.loads(text).keys() & Study.model_fields.keys() - {"name"}
    ],
)
def test_each_study_fragment_loads(tmp_path, text):
    file = tmp_path / "example.toml"
    parent = "" if "extends" in text else 'extends = "debt"\n'
    # The audit's example keeps a predictor that only a panel has.
    year = '\n[predictors]\nyear = { formula = "1" }' if "[audit]" in text else ""
    file.write_text(parent + text + year, encoding="utf-8")
    assert foreshock.load_study(file).name == "example"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        file = (page.parent / target).resolve() if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[file], re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}


def test_the_reference_names_every_command_and_function():
    reference = PAGES[ROOT / "docs" / "reference.md"]
    functions = [name for name in foreshock.__all__ if inspect.isfunction(getattr(foreshock, name))]
    names = [*typer.main.get_command(app).commands, *functions]
    assert [name for name in names if f"`{name}" not in reference] == []


def test_the_demo_examples_run_and_find_the_true_drivers(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FORESHOCK_WORKSPACE", "foreshock-demo")
    names = {}
    for page in ("reference", "analyst", "explanations", "models"):
        exec("".join(blocks("python", PAGES[ROOT / "docs" / f"{page}.md"])), names)
    assert "Simulated data" in capsys.readouterr().out
    assert "simulated" in names["results"].site.read_text(encoding="utf-8").lower()
    for study, drivers in TRUE_DRIVERS.items():
        leading = foreshock.sql(
            f"select indicator from contributions where study = '{study}' and model = 'headline' "
            "and indicator <> 'base' group by 1 order by sum(abs(value)) desc limit 2"
        )
        assert set(leading["indicator"]) == set(drivers)
