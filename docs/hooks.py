"""What MkDocs adds to the Markdown pages: the README, the reference, the proofs, and MathML."""

import html
import importlib
import inspect
import re
from pathlib import Path
from typing import Any

import griffe
from latex2mathml.converter import convert
from mkdocs.structure.files import File

ROOT = Path(__file__).parents[1]
FROM_THE_ROOT = {
    "README.md": "index.md",
    "CHANGELOG.md": "CHANGELOG.md",
    "CONTRIBUTING.md": "CONTRIBUTING.md",
    "CITATION.cff": "CITATION.cff",
    "build/proofs.html": "report.html",
}
FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)


def on_files(files: Any, config: Any) -> Any:
    for source, name in FROM_THE_ROOT.items():
        files.append(File.generated(config, name, abs_src_path=str(ROOT / source)))
    (pages,) = (part["Reference"] for part in config.nav if "Reference" in part)
    for page in pages:
        files.append(File.generated(config, page, content=_reference_page(Path(page).stem)))
    return files


def _reference_page(name: str) -> str:
    package = importlib.import_module(name)
    entries = [f"::: {name}.{each}" for each in sorted(package.__all__, key=str.lower)]
    return "\n\n".join([f"# {name}", inspect.getdoc(package) or "", *entries])


def on_page_markdown(markdown: str, **_: Any) -> str:
    """On the site, the files of the root folder and those of docs/ lie side by side."""
    markdown = re.sub(r"\]\((docs/|\.\./(?=[A-Z]))", "](", markdown)
    return markdown.replace("](README.md", "](index.md")


def on_page_content(content: str, **_: Any) -> str:
    """Browsers typeset MathML themselves, so the formulas need no script."""

    def typeset(found: re.Match[str]) -> str:
        return convert(html.unescape(found[2]), display="block" if found[1] == "div" else "inline")

    return FORMULA.sub(typeset, content)


class ComposedDocstrings(griffe.Extension):
    """The estimators put their docstrings together at run time, where griffe cannot read them."""

    def on_class_members(self, *, cls: Any, agent: Any, **_: Any) -> None:
        if "__doc__" in cls.members:
            text = griffe.dynamic_import(cls.path).__doc__
            cls.docstring = griffe.Docstring(text, parent=cls, parser=agent.docstring_parser)
