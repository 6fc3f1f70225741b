"""The manual as a site: sphinx-build -W docs build/site"""

import inspect

import sklearn_hhdt

project, release = "sklearn_hhdt", sklearn_hhdt.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
html_theme, html_show_copyright, default_role = "furo", False, "py:obj"
myst_heading_anchors, templates_path, exclude_patterns = 3, ["templates"], ["templates"]
autodoc_typehints, napoleon_use_ivar, napoleon_use_rtype = "none", True, False
strip_signature_backslash = True  # or fitted attributes lose their underscore


def setup(app):
    # scikit-learn's own methods are for its manual to explain.
    def is_foreign(app, what, name, member, skip, options):
        module = getattr(getattr(member, "fget", member), "__module__", None) or ""
        return skip or not module.startswith("sklearn_hhdt") or name.endswith("_")

    # Sphinx would show that of __new__, which takes anything.
    def of_constructor(app, what, name, member, options, signature, returns):
        if what == "class" and hasattr(member, "get_params"):
            _, *given = inspect.signature(member.__init__).parameters.values()
            return str(inspect.Signature([p.replace(annotation=p.empty) for p in given])), None

    app.connect("autodoc-skip-member", is_foreign)
    app.connect("autodoc-process-signature", of_constructor)
