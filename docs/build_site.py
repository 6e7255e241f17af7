"""Build the manual as a site in build/site. `make docs` writes the proofs' report first."""

import html
import importlib
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import griffe
from latex2mathml.converter import convert

ROOT = Path(__file__).resolve().parents[1]
DOCS, BUILD = ROOT / "docs", ROOT / "build"
PAGES = BUILD / "pages"
FROM_THE_ROOT = {
    "README.md": "index.md",
    "CHANGELOG.md": "CHANGELOG.md",
    "CONTRIBUTING.md": "CONTRIBUTING.md",
    "CITATION.cff": "CITATION.cff",
    "build/proofs.html": "report.html",
}
FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def gather_pages(settings: str) -> None:
    """Put the root folder's pages beside those of docs/, and add a reference for each package."""
    shutil.rmtree(PAGES, ignore_errors=True)
    shutil.copytree(DOCS, PAGES, ignore=shutil.ignore_patterns("*.py", "*.yml", "__pycache__"))
    for source, name in FROM_THE_ROOT.items():
        shutil.copy(ROOT / source, PAGES / name)
    for page in PAGES.glob("*.md"):
        if page.name not in settings:
            sys.exit(f"{page.name} is missing from the navigation in docs/site.yml")
        page.write_text(with_links_for_the_site(page.read_text("utf-8")), "utf-8")
    (PAGES / "reference").mkdir()
    for name in re.findall(r"reference/(\S+)\.md", settings):
        package = importlib.import_module(name)
        entries = [f"::: {name}.{each}" for each in sorted(package.__all__, key=str.lower)]
        text = "\n\n".join([f"# {name}", inspect.getdoc(package) or "", *entries])
        (PAGES / "reference" / f"{name}.md").write_text(text, "utf-8")


def with_links_for_the_site(text: str) -> str:
    """The site holds no source code, so a link to that keeps only its words."""
    text = re.sub(r"\]\((docs/|\.\./(?=[A-Z]))", "](", text).replace("](README.md", "](index.md")
    return re.sub(r"\[([^\]]*)\]\(\.\./[^)]*\)", r"\1", text)


def as_mathml(formula: re.Match[str]) -> str:
    """Browsers typeset MathML themselves, so the site needs no script from the network."""
    return convert(html.unescape(formula[2]), display="block" if formula[1] == "div" else "inline")


class ComposedDocstrings(griffe.Extension):
    """The estimators put their docstrings together at run time, where griffe cannot read them."""

    def on_class_members(self, *, cls: Any, agent: Any, **_: Any) -> None:
        if "__doc__" in cls.members:
            text = griffe.dynamic_import(cls.path).__doc__
            cls.docstring = griffe.Docstring(text, parent=cls, parser=agent.docstring_parser)


if __name__ == "__main__":
    gather_pages(Path(shutil.copy(DOCS / "site.yml", BUILD / "mkdocs.yml")).read_text("utf-8"))
    command = [sys.executable, "-m", "zensical", "build", "--clean", "--strict"]
    subprocess.run(command, cwd=BUILD, check=True)
    for page in (BUILD / "site").rglob("*.html"):
        page.write_text(FORMULA.sub(as_mathml, page.read_text("utf-8")), "utf-8")
    print("To read it with its search: python -m http.server --bind 127.0.0.1 -d build/site")
