"""The course and the manual as a static site: sphinx-build docs OUT"""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent / "_site"))

project = html_title = "scratchqa"
extensions = [
    "myst_nb",
    "sphinx_copybutton",
    "sphinx-mathjax-offline",
    "pages",
    "pictures",
    "search",
    "downloads",
    "real_results",
]
exclude_patterns = ["_site"]

myst_enable_extensions = ["dollarmath", "html_image"]
myst_heading_anchors = 3

nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_timeout = 600
nb_execution_raise_on_error = True
nb_output_stderr = "remove-warn"
nb_merge_streams = True

html_theme = "furo"
html_theme_options = {"top_of_page_buttons": []}
html_static_path = ["_site/static"]
html_css_files = ["site.css"]
html_js_files = ["site.js"]
html_favicon = "_site/static/icon.svg"
html_use_index = html_domain_indices = False
html_show_copyright = html_show_sphinx = html_copy_source = False
