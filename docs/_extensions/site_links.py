"""Lets the pages stay plain Markdown that a git host can show, and adds the site's links to them."""

import re

from docutils import nodes
from sphinx import addnodes

import minimaxcal

# Files outside docs/ that have a page of the site, as (link in a page, the site's page).
HAVE_PAGES = [
    (r"[./]*notebooks/gallery/README\.md", "/generated/gallery/index.md"),
    (r"[./]*notebooks/gallery/(\w+)\.py", r"/generated/gallery/\1.md"),
    (r"[./]*notebooks/(\w+\.ipynb)", r"/generated/notebooks/\1"),
    (r"[./]*CHANGELOG\.md", "/generated/changelog.md"),
]
PUBLIC_NAME = re.compile(r"mc\.(\w+)")


def sidebar(index):
    """A table of contents for each part of the index, from the links that start the rows of its table."""
    trees = []
    for part in re.split(r"^## ", index, flags=re.MULTILINE)[1:]:
        pages = re.findall(r"^\| \[([^]]+)\]\((\S+)\.md\)", part, re.MULTILINE)
        entries = "".join(f"{title} <{page}>\n" for title, page in pages)
        if entries:
            trees.append(f"\n```{{toctree}}\n:hidden:\n:caption: {part.splitlines()[0]}\n\n{entries}```\n")
    return "".join(trees)


def adapt_page(app, name, source):
    for link, page in HAVE_PAGES:
        source[0] = re.sub(rf"\]\({link}(?=[)#])", f"]({page}", source[0])
    if name == "index":
        source[0] += sidebar(source[0])


def link_public_names(app, tree):
    """Code in a sentence, such as `mc.solve(game)`, leads to that name's docstring."""
    for code in list(tree.findall(nodes.literal)):
        found = PUBLIC_NAME.match(code.astext())
        if found and found[1] in minimaxcal.__all__ and isinstance(code.parent, nodes.paragraph):
            link = addnodes.pending_xref(refdomain="py", reftype="obj", reftarget=f"minimaxcal.{found[1]}")
            code.replace_self(link)
            link += code


def unlink_players(app, tree):
    """Alone, these words name a parameter or an attribute. A docstring names the functions in full."""
    for link in list(tree.findall(addnodes.pending_xref)):
        if link["refdomain"] == "py" and link["reftarget"] in ("adversary", "forecaster"):
            link.replace_self(link.children)


def setup(app):
    app.connect("source-read", adapt_page)
    app.connect("doctree-read", link_public_names)
    app.connect("doctree-read", unlink_players)
    return {"parallel_read_safe": True}
