"""The one result of a run. Every format, `diff` and `predict` read only this."""

from typing import Literal

from msgspec import Struct

from regreport.report.checks import Check
from regreport.report.classification import Classification
from regreport.report.comparison import Candidate, NoiseTest, Validation
from regreport.report.data import Data
from regreport.report.effects import Effect, Explanation
from regreport.report.findings import CompleteCases, Finding
from regreport.report.model import Coefficient, Model
from regreport.report.profile import Profile
from regreport.report.selection import Resampling, Search, Subset
from regreport.report.traits import Traits
from regreport.settings import Settings

SCHEMA_VERSION = 2


class Results(Struct, frozen=True):
    """A regression report: unrounded numbers, plot coordinates and the settings that made them."""

    schema_version: int
    versions: dict[str, str]
    settings: Settings
    data: Data
    profile: Profile
    findings: list[Finding]
    traits: Traits
    effects: list[Effect]  # what page one rests on, most important first
    explanation: Explanation
    terms: list[str]  # every candidate term of the searches
    searches: dict[str, Search]
    best_by_size: list[Subset]
    best_by_size_exact: bool
    candidates: dict[str, Candidate]
    validation: Validation
    recommended: str
    signal: Literal["found", "none"]
    noise_test: NoiseTest
    stability: dict[str, float]
    resampling: Resampling | None
    model: Model  # the recommended model, or the one named with --model; `predict` uses it
    companion: Model | None  # for a penalised model: the best plain one, which has tests and intervals
    all_in: dict[str, Coefficient]  # the unsearched estimates, on the scale of `explained`; may be empty
    complete_cases: CompleteCases | None
    checks: dict[str, Check]  # of `explained`
    classification: Classification | None
    # Search, candidate or other part: why it did not run. One of more_columns_than_rows, too_few_rows,
    # nothing_to_curve, too_many_columns, formula_given, diverged, numeric_target_only, no_complete_rows.
    not_run: dict[str, str]

    @property
    def explained(self) -> Model:
        """The model whose effects, tests and checks the reader sees."""
        return self.companion or self.model
