"""Translations. Each language is one gettext catalogue in templates/locales/, read as it is written."""

from gettext import GNUTranslations, NullTranslations
from importlib.resources import files
from io import BytesIO

from regreport.settings import Language


def translations(lang: Language) -> NullTranslations:
    """The templates are in English, which needs no catalogue."""
    if lang == "en":
        return NullTranslations()
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    compiled = BytesIO()
    with (files("regreport.templates") / "locales" / f"{lang.replace('-', '_')}.po").open("rb") as source:
        write_mo(compiled, read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)
