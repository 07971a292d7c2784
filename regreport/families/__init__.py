"""All that depends on the kind of target. A new family is one file, and one line in FAMILIES."""

from dataclasses import replace

from msgspec.structs import replace as replace_record

from regreport.design.dataset import Dataset
from regreport.families.binomial import Binomial
from regreport.families.family import Family
from regreport.families.fractional import Fractional
from regreport.families.gamma import Gamma
from regreport.families.linear import Linear
from regreport.families.negative_binomial import NegativeBinomial
from regreport.families.ordinal import Ordinal
from regreport.families.poisson import Poisson
from regreport.families.softmax import Logistic, Multinomial
from regreport.report.data import Data
from regreport.settings import FamilyName

FAMILIES: dict[FamilyName, type[Family]] = {
    family.name: family
    for family in (
        Linear,
        Logistic,
        Multinomial,
        Poisson,
        NegativeBinomial,
        Gamma,
        Binomial,
        Fractional,
        Ordinal,
    )
}


def family_of(summary: Data, name: FamilyName | None = None) -> Family:
    """The table's family, or the named one for the same target."""
    return FAMILIES[name or summary.family](
        len(summary.classes), summary.specs[summary.target].ceiling or 1.0
    )


def under(data: Dataset, name: FamilyName) -> Dataset:
    """The same rows, to be fitted by another family."""
    return replace(data, summary=replace_record(data.summary, family=name))
