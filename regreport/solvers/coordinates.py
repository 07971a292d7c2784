"""Changes of columns that each sample has of its own, and that apply to every linear predictor alike."""

from dataclasses import dataclass, replace

from regreport.arrays import Floats, Ints
from regreport.solvers.algebra import flip


@dataclass(frozen=True)
class Directions:
    """Any linear combinations of the columns. Arguments are (samples, ..., outputs * columns)."""

    matrix: Floats  # (samples, working columns, own columns)

    @property
    def width(self) -> int:
        return self.matrix.shape[2]

    def __getitem__(self, which: Ints | slice) -> "Directions":
        return Directions(self.matrix[which])

    def working(self, own: Floats) -> Floats:
        """From coefficients of the new columns to those of the working ones."""
        return (own.reshape(len(own), -1, self.width) @ flip(self.matrix)).reshape(*own.shape[:-1], -1)

    def pull(self, working: Floats) -> Floats:
        """From cross-products with the working columns to those with the new ones."""
        shaped = working.reshape(len(working), -1, self.matrix.shape[1])
        return (shaped @ self.matrix).reshape(*working.shape[:-1], -1)


@dataclass(frozen=True)
class Standardised:
    """As `Directions`, with no matrix: gaps are refilled, and then columns are centred and scaled."""

    centre: Floats  # (samples, columns); zero for the intercept
    scale: Floats  # what a centred column is multiplied by
    filled: Ints  # columns that have gaps,
    gaps: Ints  # the indicators of those,
    refill: Floats  # and (samples, filled) the multiple of its indicator that each gains
    mixing: Floats  # (outputs, outputs), from the new linear predictors to the family's

    @property
    def width(self) -> int:
        return self.centre.shape[1]

    def __getitem__(self, which: Ints | slice) -> "Standardised":
        return replace(self, centre=self.centre[which], scale=self.scale[which], refill=self.refill[which])

    def working(self, own: Floats) -> Floats:
        beta = self._mixed(own, self.mixing) * self.scale[:, None]
        beta[..., :1] -= beta @ self.centre[..., None]
        for filled, gap, refill in zip(self.filled, self.gaps, self.refill.T, strict=True):
            beta[..., gap] += beta[..., filled] * refill[:, None]
        return beta.reshape(own.shape)

    def pull(self, working: Floats) -> Floats:
        cross = self._mixed(working, self.mixing.T)
        own = cross - cross[..., :1] * self.centre[:, None]
        if self.gaps.size:
            own[..., self.filled] += cross[..., self.gaps] * self.refill[:, None]
        own *= self.scale[:, None]
        return own.reshape(working.shape)

    def _mixed(self, values: Floats, mixing: Floats) -> Floats:
        mixed = values if len(mixing) == 1 else mixing @ values.reshape(-1, len(mixing), self.width)
        return mixed.reshape(len(values), -1, self.width)


Coordinates = Directions | Standardised
