# Build with: mkdocs build --strict -f examples/mkdocs/mkdocs.yml
site_name: Reports in MkDocs
use_directory_urls: false
theme:
  name: mkdocs
  color_mode: auto
  user_color_mode_toggle: true
  highlightjs: false # the theme would load it from the web
  custom_dir: theme
plugins:
  - regreport
