"""Index entries, which the site's search lists first: the glossary's terms, and other words for ours."""

from docutils import nodes
from sphinx import addnodes
from sphinx.transforms import SphinxTransform

# What readers may search for, where a page says "your own".
OTHER_WORDS = {
    "how-to/judge-a-forecaster": ["custom forecaster", "custom algorithm"],
    "how-to/use-a-measure": ["custom measure", "custom metric", "custom loss"],
    "how-to/solve-a-game": ["custom game"],
    "reference/strategies": ["custom adversary", "custom strategy"],
}


def entries(terms, anchor):
    return addnodes.index(entries=[("single", term, anchor, "main", None) for term in terms])


class AddEntries(SphinxTransform):
    default_priority = 800  # before Sphinx collects the entries

    def apply(self):
        page = self.env.docname
        if page in OTHER_WORDS:
            top = self.document.next_node(nodes.section)
            top += entries(OTHER_WORDS[page], top["ids"][0])
        if page == "glossary":
            for row in [row for body in self.document.findall(nodes.tbody) for row in body]:
                names = row[0].next_node(nodes.paragraph)
                words = "".join(part.astext() for part in names if not isinstance(part, nodes.math))
                row["ids"].append(anchor := nodes.make_id(f"term {words}"))
                row[0] += entries([term.strip() for term in words.split(",") if term.strip()], anchor)


def setup(app):
    app.add_transform(AddEntries)
    return {"parallel_read_safe": True}
