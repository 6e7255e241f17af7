"""The manual's examples run, its links lead somewhere, and every public name is documented."""

import doctest
import importlib
import importlib.util
import inspect
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
PUBLIC = re.findall(r"reference/(\S+)\.md", (ROOT / "docs/site.yml").read_text(encoding="utf-8"))
MISSING_EXTRAS = [name for name in ("dask", "torch") if not importlib.util.find_spec(name)]


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples_in(page):
    return re.findall(r"^```python\n(.*?)^```", text_of(page), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", list(filter(examples_in, PAGES)), ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": page.stem}
    for example in examples_in(page):
        if not any(f"import {name}" in example for name in MISSING_EXTRAS):
            exec(compile(example, page.name, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text_of(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in headings]


@pytest.fixture(params=PUBLIC)
def package(request):
    if request.param.removeprefix("fdro.") in MISSING_EXTRAS:
        pytest.skip("an optional dependency is not installed")
    return importlib.import_module(request.param)


def test_every_public_function_documents_its_arguments_and_its_result(package):
    public = [getattr(package, name) for name in package.__all__]
    for function in filter(inspect.isfunction, public):
        text = inspect.getdoc(function)
        entries = re.findall(r"^\**(\w[\w, ]*?)(?: :|$)", text, re.MULTILINE)
        documented = set(", ".join(entries).split(", "))
        wanted = {*inspect.signature(function).parameters, "Returns", "Examples"}
        assert wanted <= documented, function


def test_the_examples_in_public_docstrings_run(package):
    runner = doctest.DocTestRunner()
    for name in package.__all__:
        for test in doctest.DocTestFinder().find(getattr(package, name), name):
            runner.run(test)
    assert runner.failures == 0 < runner.tries
