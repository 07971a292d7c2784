"""Inputs for the subset search, shared by its tests and its benchmark."""

import numpy as np


def neighbours_table(rows, columns, seed):
    """A synthetic table: neighbouring columns correlate at 0.5, and eight of them explain half of y."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((columns, rows)).T
    for j in range(1, columns):
        x[:, j] = x[:, j - 1] / 2 + x[:, j] * 0.75**0.5
    signs = rng.choice([-1, 1], 8)
    signal = x[:, rng.choice(columns, 8, replace=False)] @ (signs * np.linspace(0.2, 1, 8))
    return x, signal + signal.std() * rng.standard_normal(rows)


def standardised(x):
    centred = x - x.mean(0)
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 0, lengths, 1)


def cross_products(x, y):
    table = np.vstack([x.T, y])
    table -= table.mean(1, keepdims=True)
    gram = table @ table.T
    lengths = np.sqrt(np.append(gram.diagonal()[:-1], 1))
    lengths[lengths == 0] = 1
    return gram / np.outer(lengths, lengths)


def criteria(gram, rows):
    """(scale, offset) that rank models as AIC, BIC, Cp and adjusted R-squared do."""
    rank = np.arange(len(gram))
    explained = gram[-1, :-1] @ np.linalg.pinv(gram[:-1, :-1], 1e-13, hermitian=True) @ gram[-1, :-1]
    variance = max(gram[-1, -1] - explained, 0) / (rows - len(gram))
    scale = [np.exp(2 * rank / rows), rows ** (rank / rows), np.ones(len(rank)), 1 / (rows - 1 - rank)]
    return np.array(scale), np.outer([0, 0, 2 * variance, 0], rank)


def no_rules(terms):
    """(needs, keep) that allow every model."""
    return np.zeros((terms, terms), bool), np.zeros(terms, bool)
