"""A study's files: a CSV for each table, a PNG for each plot, and one page that shows them all."""

import base64
import csv
import io
import json
import math
from contextlib import suppress
from pathlib import Path

import jinja2

from skeinway.formats.io.atomic_folder import PREVIOUS, held
from skeinway.studies.results import Findings, Plot, Row, headings_of
from skeinway.studies.statistics import Estimate

PAGE = "study.html"
LIST = "study-files.json"
"""The names of a study's files, by which the next study in the folder knows what to remove."""

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("skeinway.studies", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
)


def save_findings(findings: Findings, folder: Path) -> None:
    """Write the files with the page last. Those of an earlier study move to previous/."""
    tables = [findings.claims, *findings.tables]
    csv_rows = {table.name: table.rows for table in tables} | findings.data
    pictures = {plot.name: _png(plot) for plot in findings.plots}
    inline = {name: base64.b64encode(picture).decode() for name, picture in pictures.items()}
    page = _TEMPLATES.get_template(PAGE).render(findings=findings, tables=tables, pictures=inline)
    files = {f"{name}.csv": _csv(rows) for name, rows in csv_rows.items()}
    files |= {f"{name}.png": picture for name, picture in pictures.items()}
    files[PAGE] = page.encode()
    with held(folder, "study") as output:
        staged = output.stage({LIST: json.dumps(list(files), indent=1).encode()} | files)
        if (folder / PAGE).is_file():
            earlier = filter(Path.is_file, [folder / LIST, *_listed(folder)])
            output.keep(list(earlier), _listed(folder / PREVIOUS))
        output.replace(_listed(folder), staged)


def _listed(folder: Path) -> list[Path]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        names = json.loads((folder / LIST).read_bytes())
        return [folder / Path(name).name for name in names]
    return [folder / PAGE]


def _png(plot: Plot) -> bytes:
    stream = io.BytesIO()
    plot.figure.savefig(stream, format="png", dpi=110)
    return stream.getvalue()


def _csv(rows: list[Row]) -> bytes:
    flat, stream = [_flattened(row) for row in rows], io.StringIO()
    writer = csv.DictWriter(stream, headings_of(flat), lineterminator="\n")
    writer.writeheader()
    writer.writerows(flat)
    return stream.getvalue().encode()


def _flattened(row: Row) -> Row:
    """An estimate becomes three columns, and NaN a blank."""
    flat = {}
    for heading, cell in row.items():
        flat[heading] = cell.value if isinstance(cell, Estimate) else cell
        if isinstance(cell, Estimate):
            flat |= {f"{heading} low": cell.low, f"{heading} high": cell.high}
    return {k: "" if isinstance(v, float) and math.isnan(v) else v for k, v in flat.items()}
