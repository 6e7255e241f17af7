"""Build the manual as a site in build/site. `make docs` writes the proofs' report first."""

import html
import importlib
import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from typing import Any, get_args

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
PARAMETERS = re.compile(r"Parameters\n-+\n(.*?)(?:\n\n\w+\n---|\Z)", re.DOTALL)
PARAMETER = re.compile(r"^((\**\w+)(?:, \w+)*)(?: : (.*))?$", re.MULTILINE)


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
        text = reference_page(importlib.import_module(name))
        (PAGES / "reference" / f"{name}.md").write_text(text, "utf-8")


def reference_page(package: ModuleType) -> str:
    """The functions and classes, then their results. The package's docstring covers the rest."""
    public = {name: getattr(package, name) for name in sorted(package.__all__, key=str.lower)}
    parts = [f"# {package.__name__}", inspect.getdoc(package) or ""]
    for name, each in public.items():
        if inspect.isfunction(each) or is_our_class(each):
            parts.append(f"::: {package.__name__}.{name}")
    for record in records_returned(list(public.values())):
        path = f"{record.__module__}.{record.__name__}"
        parts.append(f"::: {path}\n    options:\n      show_root_full_path: false")
    return "\n\n".join(parts)


def is_our_class(each: object) -> bool:
    return inspect.isclass(each) and (ROOT / each.__module__.partition(".")[0]).is_dir()


def records_returned(public: list[Any]) -> list[type]:
    """The classes that are not exported, but that users get as a result or as items in one."""
    returned = [each.__annotations__.get("return") for each in filter(inspect.isfunction, public)]
    records = []
    for record in filter(is_our_class, returned):
        lists = [each for each in record.__annotations__.values() if str(each).startswith("list[")]
        records += [record, *(get_args(each)[0] for each in lists)]
    return [each for each in dict.fromkeys(records) if is_our_class(each) and each not in public]


def with_links_for_the_site(text: str) -> str:
    """The site holds no source code, so a link to that keeps only its words."""
    text = re.sub(r"\]\((docs/|\.\./(?=[A-Z]))", "](", text).replace("](README.md", "](index.md")
    return re.sub(r"\[([^\]]*)\]\(\.\./[^)]*\)", r"\1", text)


def as_mathml(formula: re.Match[str]) -> str:
    """Browsers typeset MathML themselves, so the site needs no script from the network."""
    tex = html.unescape(formula[2])
    mathml = convert(tex, display="block" if formula[1] == "div" else "inline")
    if "\\" in mathml:
        sys.exit(f"A command in this formula cannot be typeset: {tex}")
    return mathml


class AsInHelp(griffe.Extension):
    """Make the reference say what `help` says, where griffe would read the source otherwise."""

    def on_class_members(self, *, cls: Any, agent: Any, **_: Any) -> None:
        if "__doc__" in cls.members:  # the estimators put theirs together at run time
            text = griffe.dynamic_import(cls.path).__doc__
            cls.docstring = griffe.Docstring(text, parent=cls, parser=agent.docstring_parser)
        if "NamedTuple" in map(str, cls.bases):  # a signature shows the fields
            fields = [name for name, member in cls.members.items() if member.is_attribute]
            parameters = griffe.Parameters(*map(griffe.Parameter, ["self", *fields]))
            cls.set_member("__init__", griffe.Function("__init__", parameters=parameters))

    def on_object(self, *, obj: Any, **_: Any) -> None:
        """griffe splits `rho, k : ...` into two entries, with the first one's type and default."""
        written = obj.docstring and PARAMETERS.search(obj.docstring.value)
        if not written:
            return
        [section] = [each for each in obj.docstring.parsed if each.kind == "parameters"]
        texts = {each.name: each.description for each in section.value}
        section.value = [
            griffe.DocstringParameter(names, description=texts[first], annotation=kind)
            for names, first, kind in PARAMETER.findall(written[1])
        ]


if __name__ == "__main__":
    gather_pages(Path(shutil.copy(DOCS / "site.yml", BUILD / "mkdocs.yml")).read_text("utf-8"))
    command = [sys.executable, "-m", "zensical", "build", "--clean", "--strict"]
    subprocess.run(command, cwd=BUILD, check=True)
    for page in (BUILD / "site").rglob("*.html"):
        page.write_text(FORMULA.sub(as_mathml, page.read_text("utf-8")), "utf-8")
    print("To read it with its search: python -m http.server --bind 127.0.0.1 -d build/site")
