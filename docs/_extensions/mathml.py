"""Typesets mathematics as MathML while the site is built, so that a page needs no script and no network."""

import re

from docutils import nodes
from docutils.utils.math import MathError
from docutils.utils.math.latex2mathml import tex2mathml
from sphinx.util import logging

FUNCTIONS = "ln|exp|cosh|tanh|\N{MATHEMATICAL DOUBLE-STRUCK CAPITAL E}"


def spaced(markup):
    """Browsers space a bar, a slash or an angle as they do a plus sign, and a function's name not at all."""
    markup = re.sub(r"<mo[^>]*>([|/⟨⟩])</mo>", r'<mo stretchy="false" lspace="0" rspace="0">\1</mo>', markup)
    return re.sub(f"<mi>({FUNCTIONS})</mi>", r'<mo lspace="0.12em" rspace="0.12em">\1</mo>', markup)


def spelled_out(formula):
    r"""The converter does not know `\dots`, and takes the digits of `\frac12` for one number."""
    return re.sub(r"frac(\d)(\d)", r"frac{\1}{\2}", formula).replace(r"\dots", r"\ldots")


def write_formula(translator, node):
    displayed = isinstance(node, nodes.math_block)
    try:
        markup = spaced(tex2mathml(spelled_out(node.astext()), as_block=displayed).strip())
        translator.body.append(f'<div class="formula">{markup}</div>' if displayed else markup)
    except MathError as error:
        logging.getLogger(__name__).warning("%s: %s", node.astext(), error, location=node)
    raise nodes.SkipNode


def setup(app):
    app.add_html_math_renderer("mathml", (write_formula, None), (write_formula, None))
    return {"parallel_read_safe": True}
