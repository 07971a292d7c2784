"""Seeded random dialects give the table back; random damage gives only clear errors."""

import csv
import random

import msgspec
import pytest

from regreport.errors import RegreportError
from regreport.prepare.new_rows import read_new_rows
from regreport.read import source
from regreport.read.formats import streamed
from regreport.settings import Settings
from tests.read.files import assert_holds, contents, european, grid, read, sales, shown, text

NUMBERS = [
    repr,
    european,
    lambda n: f"{n:,.2f}",
    lambda n: repr(n).replace(".", ","),
    lambda n: european(n).replace(".", "\u00a0") + " €",
    lambda n: f"${n:,.2f}" if n >= 0 else f"(${-n:,.2f})",
    lambda n: f"{n:.12e}",
]
LABELS = [
    ["East", "North", "West"],
    ["a, b", 'say "c"', "d;e"],
    ["Côte", "Köln", "León"],
    ["x|y", "None", "<b>"],
]
DEBRIS = [
    *'",;\t\n\r\0 -.%$(e1',
    "NA",
    "inf",
    "1e999",
    "Total",
    "1,5",
    "01/02/03",
    "\ufeff",
    "é",
    '""',
    "\n\n",
    "９",
]


def random_file(rng, rows):
    """A table, and the bytes of it in a random dialect."""
    frame = sales(rows, rng.randrange(1000))
    frame = frame.replace(dict(zip(LABELS[0], rng.choice(LABELS), strict=True)))
    frame = frame[[*rng.sample(list(frame.columns[:3]), rng.randint(1, 3)), "price"]]
    number = rng.choice(NUMBERS)
    header, *records = grid(frame, number)
    total = number(round(float(frame.price.sum()), 2))
    width = len(header)
    if rng.random() < 0.3:
        records.insert(rng.randrange(rows), rng.choice([[], [""] * width]))
    above = rng.choice([[], [], [["Quarterly sales"]], [["Sales, all regions"], ["As of 2024"], []]])
    below = rng.choice([[], [], [[], ["Source: our books"]], [["Total", *[""] * (width - 2), total]]])
    lines = [*above, header, *records, *below]
    if rng.random() < 0.3:
        lines = [(line + [""] * 9)[: width + rows % 2] for line in lines]
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    written = text(lines, rng.choice(",;\t|"), rng.choice(["\n", "\r\n"]), quoting)
    written = written.rstrip("\r\n") if rng.random() < 0.2 else written
    return frame, written.encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def damaged(rng, raw):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(raw) + 1)
        piece = rng.choice(DEBRIS).encode() if rng.random() < 0.9 else rng.randbytes(2)
        raw = raw[:at] + piece + raw[at + rng.choice([0, 0, 1, 5, 40]) :]
    return raw[: rng.randrange(len(raw))] if rng.random() < 0.1 else raw


def outcome(path, **options):
    try:
        dataset = read(path, **options)
    except RegreportError as error:
        return str(error)
    return contents(dataset), dataset.row_numbers.tolist(), msgspec.json.encode(dataset.summary)


@pytest.mark.parametrize("seed", range(4))
def test_random_dialects_give_the_table_back(save, seed):
    rng = random.Random(seed)
    for _ in range(25):
        frame, raw = random_file(rng, rng.randint(12, 40))
        assert_holds(read(save(raw)), frame)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_give_a_table_or_a_clear_error(save, seed):
    rng, trained, tables = random.Random(seed), read(sales()).summary, 0
    for _ in range(30):
        path = save(damaged(rng, random_file(rng, rng.randint(6, 24))[1]))
        options = rng.choice([{}, {"missing": "drop"}, {"categorical": ("units",)}, {"na": ("1", "inf")}])
        tables += not isinstance(outcome(path, **options), str)
        try:
            new = read_new_rows(path, trained, Settings(), ["units"])
        except RegreportError:
            continue
        assert len(new.columns["units"].values) == len(new.frame)
    assert 3 < tables < 30


@pytest.mark.parametrize("seed", range(3))
def test_the_fast_route_agrees_with_the_careful_one(save, monkeypatch, seed):
    rng, taken, read_stream = random.Random(seed), [], streamed.read_stream
    monkeypatch.setattr(streamed, "read_stream", lambda *args: taken.append(read_stream(*args)) or taken[-1])
    monkeypatch.setattr(streamed, "BLOCK_BYTES", 1024)
    for _ in range(20):
        raw = random_file(rng, 400)[1]
        path = save(raw[:-900] + damaged(rng, raw[-900:]) if rng.random() < 0.6 else raw)
        results = []
        for threshold in (0, 1 << 40):
            monkeypatch.setattr(source, "STREAMED_BYTES", threshold)
            results.append(outcome(path))
        assert results[0] == results[1]
    assert sum(table is not None for table in taken) >= 3


@pytest.mark.parametrize(
    "footer", [[], [["Source: a survey"]], [["Total", "", "", "1,234"], [], ["Notes", "a", "b", "c", "d"]]]
)
def test_a_large_file_is_read_whole_by_the_fast_route(save, monkeypatch, footer):
    monkeypatch.setattr(source, "read_text", None)
    frame = sales(40_000)
    path = save([["Sales"], *grid(frame), *footer])
    dataset = read(path)
    assert_holds(dataset, frame)
    assert dataset.row_numbers[[0, -1]].tolist() == [3, 40_002]
    new = read_new_rows(path, dataset.summary, Settings(), ["change"])
    assert shown(new.columns["change"]) == frame.change.tolist()


@pytest.mark.parametrize("rows", [40, 12_000])
@pytest.mark.parametrize("apart", [1, 10])
def test_stray_quotation_marks_swallow_no_rows(save, rows, apart):
    lines = text(grid(sales(rows))).splitlines(keepends=True)
    lines[20] = '"' + lines[20]
    lines[20 + apart] = lines[20 + apart].replace(",", '",', 1)
    assert "quotation mark in row 21 " in outcome(save("".join(lines)))


@pytest.mark.parametrize("rows", [12_000, 12_001, 12_002])
def test_line_breaks_in_cells_near_the_end_of_a_large_file(save, rows):
    frame = sales(rows)[["units", "price", "region"]]
    path = save(grid(frame.replace("East", "Far\nfar\nEast")))
    assert_holds(read(path), frame.replace("East", "Far far East"))
