"""Sphinx builds these pages and the API reference: ``make docs``."""

from pyg_hyper import __version__ as release  # noqa: F401

project = "pyg_hyper"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_show_copyright = "furo", False
myst_heading_anchors = 3
#: Members that users neither call nor override.
_INTERNAL = """
    choose_objective, constants, conv_class, convolve_nodes, download, final_output, has_download,
    inference, initial_features, is_private, keeps_outputs, operate, outside, pairs, prepare,
    raw_dir, raw_file_names, reset_parameters, resolve, run_step, sees_self_loops,
    set_common_options, step_layers, trusted
"""
autodoc_default_options = {"members": True, "exclude-members": _INTERNAL}
autodoc_inherit_docstrings = False
autodoc_typehints = "none"
nitpicky = True
