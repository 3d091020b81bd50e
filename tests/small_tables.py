"""Makes and reads the small tables of the reading tests."""

import csv
import io

import openpyxl
import pytest

from hf_persuasion.data.reader import Reader, ReadOptions
from hf_persuasion.errors import InputError


def read(data, **options):
    return Reader(data, ReadOptions(**options)).corpus().requests


def texts(data, **options):
    return [request.text for request in read(data, **options)]


def refusal(data, match, **options):
    with pytest.raises(InputError, match=match) as caught:
        read(data, **options)
    assert "--" not in caught.value.cause.split(": ", 1)[-1] + caught.value.fix
    return caught.value


def as_csv(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def saved(folder, content, name="a.csv"):
    (folder / name).write_text(content if isinstance(content, str) else as_csv(content), encoding="utf-8", newline="")
    return folder / name


def as_workbook(path, hidden=(), **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path
