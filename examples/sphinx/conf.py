"""Build with: sphinx-build -W examples/sphinx examples/sphinx/_build"""

project = "Reports in Sphinx"
extensions = ["regreport.embed.sphinx", "myst_parser"]  # MyST is needed only for pages in Markdown
html_show_copyright = False
