"""Random numbers that follow from a row's number or group, and so are the same in whatever batch it comes."""

import numpy as np
from numpy.typing import NDArray

from regreport.arrays import Floats, Ints


def scrambled(keys: Ints, *seed: int) -> NDArray[np.uint64]:
    """For each different key a different number of 64 bits, by SplitMix64."""
    (offset,) = np.random.SeedSequence(seed).generate_state(1, np.uint64)
    mixed = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + offset
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed ^ (mixed >> np.uint64(31))


def uniform(keys: Ints, *seed: int) -> Floats:
    """For each key a number from 0 up to 1."""
    return (scrambled(keys, *seed) >> np.uint64(11)) / 2.0**53
