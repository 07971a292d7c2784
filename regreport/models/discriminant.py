"""Linear discriminant analysis, whose log-odds are linear like a multinomial model's."""

import numpy as np

from regreport.arrays import Floats
from regreport.models.cross_validation import CrossValidation, FoldFits
from regreport.solvers.algebra import flip, whiten

NO_SPREAD = 1e-8  # within-class variance of a standardised column


def class_geometry(cv: CrossValidation) -> tuple[Floats, Floats, Floats]:
    """Class shares (outer, classes), class means (outer, columns, classes), and a whitening matrix
    for the pooled within-class covariance, all on standardised columns."""
    outer = cv.outer_samples
    covariance, cross = (part[: len(outer)] for part in (cv.standard_covariance, cv.standard_cross))
    rows = outer.moments[:, :1, 0]
    shares = outer.moments[:, 0, outer.width :] / rows
    shares = np.maximum(np.concatenate([1 - shares.sum(axis=1, keepdims=True), shares], axis=1), 1e-6)
    cross = np.concatenate([-cross.sum(axis=2, keepdims=True), cross], axis=2)
    means = cross / shares[:, None]
    within = (covariance - cross @ flip(means)) * (rows / np.maximum(rows - shares.shape[1], 1))[..., None]
    return shares, means, whiten(within, NO_SPREAD)[0]


def lda(cv: CrossValidation) -> FoldFits:
    cv.whole_searcher.require_full_model()
    shares, means, root = class_geometry(cv)
    whitened = root @ means
    intercepts = np.log(shares) - (whitened**2).sum(axis=1) / 2
    standard = np.concatenate([intercepts[:, None], flip(root) @ whitened], axis=1)
    scores = cv.basis[: len(shares)].working(flip(standard))
    return cv.fit(scores[:, 1:] - scores[:, :1], cv.outer_samples.space.offered, "shrinkage")


def discriminant_axes(cv: CrossValidation) -> Floats:
    """(width, axes): working coefficients of the whole table's canonical variates, strongest first."""
    shares, means, root = (part[0] for part in class_geometry(cv))
    axes = np.linalg.svd(root @ means * np.sqrt(shares), full_matrices=False)[0][:, : cv.outputs]
    axes *= np.where((axes.T @ root @ means)[:, -1] >= 0, 1.0, -1.0)
    return cv.basis[:1].working(np.pad(axes.T @ root, ((0, 0), (1, 0)))[None])[0].T
