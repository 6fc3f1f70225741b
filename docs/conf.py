"""The manual as a site: sphinx-build -W docs build/site"""

import sklearn_hhdt

project, release = "sklearn_hhdt", sklearn_hhdt.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_theme, html_show_copyright, default_role = "furo", False, "py:obj"
myst_heading_anchors, templates_path, exclude_patterns = 3, ["templates"], ["templates"]
autodoc_typehints, napoleon_use_ivar, napoleon_use_rtype = "none", True, False


def setup(app):
    # scikit-learn's own methods are for its manual to explain.
    def is_foreign(app, what, name, member, skip, options):
        module = getattr(getattr(member, "fget", member), "__module__", None) or ""
        return skip or not module.startswith("sklearn_hhdt") or name.endswith("_")

    app.connect("autodoc-skip-member", is_foreign)
