"""Every number that a report has ever given an annotator, so that none changes hands."""

import re

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from annomap_assets.project.atomic import replacing
from annomap_assets.project.pseudonyms import pseudonym
from annomap_assets.steps.context import Context
from annomap_assets.steps.step import writes
from annomap_assets.store.files import Store
from annomap_assets.store.schema import Partition
from annomap_assets.store.sql import run_sql
from annomap_assets.store.tables.report import PSEUDONYMS
from annomap_assets.store.tables.votes import ANNOTATIONS

_SCHEMA = pl.Schema({"annotator_id": pl.String, "number": pl.Int64})


@writes(PSEUDONYMS)
def pseudonyms(ctx: Context) -> pl.DataFrame:
    """The register and the tables each make up for damage to the other.

    The register also keeps those who have left, and serves all the questions of a study. It holds keyed hashes
    and no ids, so a dataset that is anonymized later keeps its numbers.
    """
    settings, secret, store = ctx.project.settings, ctx.project.secret(), Store(ctx.project.folder)
    study = settings.names_of(ctx.dataset_name)[0]
    path = ctx.project.hidden / "pseudonyms" / f"{study}.parquet"

    def key(annotator: str) -> str:
        return annotator if re.fullmatch("a-[0-9a-f]{12}", annotator) else pseudonym(secret, annotator)

    with store.lock("pseudonyms"):
        try:
            register = pl.DataFrame(pq.ParquetFile(path, page_checksum_verification=True).read())
        except (OSError, pa.ArrowException):
            register = None
        others = settings.datasets_in(study) if register is None else []
        tables = [
            Context(ctx.project, Partition(name)).previous(PSEUDONYMS) for name in [*others, ctx.dataset_name]
        ]
        known = (
            row for each in (register, *tables) if each is not None for row in each[_SCHEMA.names()].rows()
        )
        numbers = {key(annotator): number for annotator, number in known}
        ids = ctx.scan(ANNOTATIONS).select("annotator_id").unique().collect().to_series()
        voters = {key(each): each for each in ids}
        was_stored = path.exists() or store.path(PSEUDONYMS, ctx.partition).exists()
        if was_stored and not numbers:
            ctx.warn(
                "Both copies of the annotators' numbers were damaged, so these differ from earlier reports."
            )
        elif ctx.dataset.anonymize and tables[-1].height and not numbers.keys() & voters.keys():
            ctx.warn(
                "No annotator has a pseudonym that was used before. Unless all are new, .annomap/secret was lost: "
                "put it back from a backup, and run again."
            )
        earlier = pl.DataFrame(
            [(voters.get(each, each), number) for each, number in numbers.items()], _SCHEMA, orient="row"
        )
        # Nobody can work out the votes' digest from a report, so a list of the annotators does not give their order.
        salt = ctx.inputs[ANNOTATIONS][0].record.digest
        rows = run_sql("report/pseudonyms", ctx.sources() | {"earlier": earlier}, salt=salt)
        numbers |= {key(annotator): number for annotator, number in rows[_SCHEMA.names()].rows()}
        with replacing(path) as partial:
            kept = pl.DataFrame(list(numbers.items()), _SCHEMA, orient="row")
            pq.write_table(kept.to_arrow(), partial, write_page_checksum=True)
    return rows
