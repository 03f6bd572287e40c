"""Writes docs/generated/ before each build: docstrings, commands' help, gallery, notebooks and changes."""

import inspect
import re
import textwrap
from pathlib import Path

import nbformat
import typer

import minimaxcal
from minimaxcal.cli.app import app

ROOT = Path(__file__).resolve().parents[2]
NOTEBOOKS = ROOT / "notebooks"
GALLERY = NOTEBOOKS / "gallery"
# The heading of each folder's public names, in the order of the page.
FOLDERS = {
    "games": "Games and measures",
    "players": "Strategies",
    "result": "Values and worst cases",
    "solvers": "Values and worst cases",
    "play": "Play between two strategies",
    "trees": "Trees, game files and the linear program",
    "sweeps": "Many games",
    "evidence": "Theorems, conjectures and certificates",
    "records": "Real forecasts",
    "plots": "Pictures",
    "core": "Errors",
}

MEASURES = "A dictionary of the named measures."  # the one public name that can have no docstring


def contents(folder):
    return f"\n```{{toctree}}\n:hidden:\n:glob:\n\n/generated/{folder}/*\n```\n"


def name_page(name):
    public = getattr(minimaxcal, name)
    if inspect.isclass(public):
        directive = f".. autoclass:: {name}\n   :members:\n"
        if any(base.__name__ in minimaxcal.__all__ for base in public.__bases__):
            directive += "   :show-inheritance:\n"
        elif not issubclass(public, Exception):
            directive += "   :inherited-members: Mapping, Sequence\n"
        if not issubclass(public, Exception) and "\nParameters\n" not in inspect.getdoc(public):
            # Functions return these, so their constructors are no part of the interface.
            directive = directive.replace(name, f"{name}()")
    elif callable(public):
        directive = f".. autofunction:: {name}\n"
    else:
        directive = f".. py:data:: {name}\n\n   {MEASURES} The names are ``{'``, ``'.join(public)}``.\n"
    return f"{name}\n{'=' * len(name)}\n\n.. currentmodule:: minimaxcal\n\n{directive}"


def list_of_names():
    stub = (ROOT / "minimaxcal" / "__init__.pyi").read_text("utf-8")
    homes = {heading: [] for heading in FOLDERS.values()}
    for folder, name in re.findall(r"^from \.(\w+)\S* import (\w+)", stub, re.MULTILINE):
        homes[FOLDERS[folder]].append(name)
    text = ""
    for heading, names in homes.items():
        text += f"\n## {heading}\n\n| Name | Summary |\n|---|---|\n"
        for name in sorted(names):
            public = getattr(minimaxcal, name)
            summary = (inspect.getdoc(public) if callable(public) else MEASURES).split("\n\n")[0]
            text += f"| `mc.{name}` | {' '.join(summary.split())} |\n"
    return text + contents("python")


def help_of_commands():
    group = typer.main.get_command(app)
    top = typer.Context(group, info_name="minimaxcal", terminal_width=88, **group.context_settings)
    return "".join(
        f"\n## {name}\n\n```text\n{command.get_help(typer.Context(command, top, name))}\n```\n"
        for name, command in group.commands.items()
    )


def gallery_page(script):
    _, docstring, code = script.read_text("utf-8").split('"""', 2)
    story, output = re.split(r"\nOutput\n-+\n", docstring)
    story = re.sub(r"\bdocs(/[\w/-]+\.md)", r"[](\1)", story)  # a link with no text shows the page's title
    return (
        f"# {story}\n## Output\n\n```text\n{textwrap.dedent(output)}```\n\n## Script\n\n"
        f"{{download}}`{script.name} </../notebooks/gallery/{script.name}>`\n\n"
        f"```python\n{code.strip()}\n```\n"
    )


def notebook_page(path):
    notebook = nbformat.reads(path.read_text("utf-8").replace("](../docs/", "](../../"), as_version=4)
    download = f"To run this notebook, download {{download}}`{path.name} </../notebooks/{path.name}>`."
    notebook.cells.append(nbformat.v4.new_markdown_cell(download, id="download"))
    return nbformat.writes(notebook)


def write_pages(app):
    gallery = re.sub(r"\]\((\w+)\.py\)", r"](\1.md)", (GALLERY / "README.md").read_text("utf-8"))
    changes = (ROOT / "CHANGELOG.md").read_text("utf-8")
    pages = {
        **{f"python/{page_name(name)}.rst": name_page(name) for name in minimaxcal.__all__},
        **{f"gallery/{script.stem}.md": gallery_page(script) for script in GALLERY.glob("*.py")},
        "gallery/index.md": gallery + contents("gallery"),
        **{f"notebooks/{path.name}": notebook_page(path) for path in NOTEBOOKS.glob("*.ipynb")},
        "changelog.md": changes.replace("](docs/", "](../"),
    }
    folder = Path(app.srcdir, "generated")
    # A page that is as it was stays, so that Sphinx does not read it again.
    for old in folder.rglob("*.*"):
        if pages.get(old.relative_to(folder).as_posix()) != old.read_text("utf-8"):
            old.unlink()
    for name, text in pages.items():
        if not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")


def page_name(name):
    """`Score` and `score` must not share a file where letter case is ignored."""
    return f"{name}-class" if inspect.isclass(getattr(minimaxcal, name)) else name


def extend_page(app, name, source):
    if name == "reference/python":
        source[0] += list_of_names()
    elif name == "reference/commands":
        source[0] += help_of_commands()
    elif name == "notebooks":
        source[0] += contents("notebooks")


def setup(app):
    app.connect("builder-inited", write_pages)
    app.connect("source-read", extend_page)
    # What these two pages show lies outside docs/, where Sphinx does not look for changes.
    app.connect("env-get-outdated", lambda *_: ["reference/python", "reference/commands"])
    return {"parallel_read_safe": True}
