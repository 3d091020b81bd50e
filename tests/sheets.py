"""Stands in for the people who fill sheets."""

import csv

import openpyxl


def read_sheet(path):
    header, *rows = openpyxl.load_workbook(path).worksheets[0].values
    return [dict(zip(header, row, strict=True)) for row in rows]


def fill(sheet, copy, label):
    """Save a copy of a workbook with `label(row)` in each strategy cell."""
    book = openpyxl.load_workbook(sheet)
    header, *rows = book.worksheets[0].rows
    for cells in rows:
        row = {name.value: cell for name, cell in zip(header, cells, strict=True)}
        row["strategy"].value = label({name: cell.value for name, cell in row.items()})
    book.save(copy)
    return copy


def save_csv(path, rows, encoding="utf-8", delimiter=","):
    with path.open("w", newline="", encoding=encoding, errors="replace") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path
