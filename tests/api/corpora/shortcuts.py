"""Calls that the corpus tests share."""

import io
import zipfile

import xlsxwriter

from tests.calls import ok, send_file

TEXTS = [
    ("Où est ma commande, s'il vous plaît ?", "delivery"),
    ('The "express" parcel never came', "delivery"),
    ("I was charged twice; why?", "billing"),
    ("Sí, la factura está mal", "billing"),
]


def documents(pairs=TEXTS):
    return [{"text": text, "label": label} for text, label in pairs]


def create(api, content, **options):
    return ok(send_file(api, content, **options), 201)


def kinds(corpus):
    return {column["name"]: column["kind"] for column in corpus["columns"]}


def missing(corpus):
    return {column["name"]: column["missing"] for column in corpus["columns"]}


def rows(api, name, **query):
    return ok(api.get(f"/v1/corpora/{name}/rows", params={"limit": 1000} | query))["items"]


def column(api, name, heading, **query):
    return [row["values"][heading] for row in rows(api, name, **query)]


def pairs(api, name, heading="text", **query):
    return [(row["values"][heading], row["label"]) for row in rows(api, name, **query)]


def send_rows(api, name, source, method="POST", **options):
    path = f"/v1/corpora/{name}/rows"
    if isinstance(source, list):
        return api.request(method, path, json={"documents": source} | options)
    return api.request(method, path, data=options, files={"file": ("more", source)})


def warned(corpus, *words):
    return any(all(word in warning for word in words) for warning in corpus["warnings"])


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, grid in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, lambda own, *place: own.write_string(*place))
            for number, row in enumerate(grid):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()
