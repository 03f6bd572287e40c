"""The manual as a site: `uv run --group docs sphinx-build -W docs build/site`. It needs no network.

To add a page, give it a row in one of the tables of index.md, from which the sidebar is made.
"""

import sys
from pathlib import Path

from numpydoc.xref import DEFAULT_LINKS

import minimaxcal

sys.path.insert(0, str(Path(__file__).parent / "_extensions"))

project = "minimaxcal"
release = minimaxcal.__version__
html_title = f"{project} {release}"
html_theme = "furo"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_show_copyright = False
html_copy_source = False

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "numpydoc",
    "sphinx_copybutton",
    "generated_pages",
    "mathml",
    "search_terms",
    "site_links",
]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"  # the notebooks hold their outputs
# Of an example that has prompts, the button copies only what was typed at them.
copybutton_prompt_text = r">>> |\.\.\.(?: |$)|\$ "
copybutton_prompt_is_regexp = True
copybutton_selector = "div:not(.highlight-text, .output) > div.highlight > pre"  # output gets no button

default_role = "py:obj"  # in a docstring, `solve` is a link, and any other word in backquotes is code
add_module_names = False
autodoc_typehints = "none"  # the docstrings give the types in words
autodoc_member_order = "groupwise"
autosummary_generate = False  # numpydoc loads that extension
autodoc_default_options = {"exclude-members": "bound_from_ece, evaluate, in_floats"}  # for solvers alone
numpydoc_show_class_members = False
numpydoc_xref_param_type = True
numpydoc_xref_ignore = "all"
# Our classes become links. The default links lead to Python's manual, which would need the network.
classes = [name for name in minimaxcal.__all__ if name[0].isupper()]
numpydoc_xref_aliases = {name: name for name in [*DEFAULT_LINKS, *classes]}
toc_object_entries_show_parents = "hide"
