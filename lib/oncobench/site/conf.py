"""Sphinx's configuration. Building and reading the site must need no network and no server."""

from pathlib import Path

# Not viewcode or intersphinx: the site has no source links, and is built offline.
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
nb_execution_mode = "off"
nb_code_prompt_show = "Show the code"
nb_code_prompt_hide = "Hide the code"
myst_heading_anchors = 3
smartquotes = False  # They would turn --labels into a dash.

autodoc_default_options = {"undoc-members": True}
autodoc_typehints = "description"
autodoc_typehints_description_target = "documented_params"
autodoc_use_type_comments = False
autosummary_generate = False
default_role = "literal"
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_google_docstring = False
python_use_unqualified_type_names = True
toc_object_entries_show_parents = "hide"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "home_page_in_toc": True,
    "max_navbar_depth": 1,
    "show_toc_level": 2,
    "use_download_button": False,
    "use_fullscreen_button": False,
    "navbar_persistent": [],
    "footer_content_items": [],
}
html_context = {"default_mode": "light"}  # The figures have white backgrounds.
html_static_path = ["static"]
html_css_files = ["book.css"]
html_js_files = ["filters.js", "layout.js"]
html_search_scorer = str(Path(__file__).with_name("scorer.js"))
html_copy_source = False
html_domain_indices = False
html_use_index = False
html_show_search_summary = False
