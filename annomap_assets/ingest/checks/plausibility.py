"""Readings that are more often a mistake than the truth."""

from collections import Counter

import polars as pl

from annomap_assets.ingest import names
from annomap_assets.ingest.checks.refinements import kind_of_answer, machines_apart
from annomap_assets.ingest.detection.file_names import shared_names
from annomap_assets.ingest.detection.guesses import header_is_data, vote_rows
from annomap_assets.ingest.detection.slots import matching_slots
from annomap_assets.ingest.messages import Change, Unclear, quote, quote_all
from annomap_assets.ingest.reading import IngestedDataset
from annomap_assets.ingest.shapes.spans import edge_columns
from annomap_assets.ingest.sheet import SOURCE
from annomap_assets.ingest.spelling import number
from annomap_assets.project.studies import Member
from annomap_assets.store.tables.votes import ANNOTATIONS, CLASSES, ITEMS, MACHINE_LABELS

_FEWEST_ITEMS = 3  # Fewer show nothing.
_LONGEST_SCALE = 30  # whose points anyone would want as classes
_LONGEST_UNSEEN_TEXT = 10_000
_DROPPED = ("skipped", "draft", "rejected", "control_task", "preview")
_FEWEST_MATCHES = 8  # that a class should have had, before their absence shows anything


def first_doubt(dataset: IngestedDataset) -> Unclear | None:
    """A question for the user, with the other readings that would answer it."""
    checks = (
        _header,
        _one_slot,
        _rounded_ids,
        _row_per_span,
        _repeats,
        _one_annotator,
        _split_files,
        _one_vote,
        _one_class,
        _counts,
        _many_labels,
        _doubtful_codes,
        _most_dropped,
        _garbled,
    )
    return next(filter(None, (check(dataset) for check in checks)), None)


def _other_columns(dataset: IngestedDataset, role: str) -> list[Change]:
    """Readings with another column in this role."""
    sheet, settings = dataset.roles.votes.sheet, dataset.roles.settings
    if sheet.export or sheet.shape:
        return [{role: None}]
    return vote_rows(sheet, settings.model_copy(update={role: None if role == "item" else []}))


def _by_files(dataset: IngestedDataset) -> list[Change]:
    several = dataset.roles.votes.sheet.rows[SOURCE].n_unique() > 1
    return [{"annotator_from": level, "annotator": None} for level in ("file", "folder") if several]


def _header(dataset: IngestedDataset) -> Unclear | None:
    sheet = dataset.roles.votes.sheet
    if not header_is_data(sheet):
        return None
    question = f"its first row, {quote_all(sheet.columns, 12)}, looks like labels. Is it really a header?"
    return dataset.asking(question, {"no_header": True, "label": None, "item": None, "annotator": None})


def _one_slot(dataset: IngestedDataset) -> Unclear | None:
    export, (label, *_) = dataset.roles.votes.sheet.export, dataset.roles.layout.labels
    _, answered = matching_slots(export.fields, export.questions) if export else ({}, {})
    for name, columns in answered.items():
        if label in columns.values():
            question = (
                f"each row holds {len(columns)} items, and {quote(label)} answers one. Is that all you want?"
            )
            return dataset.asking(question, {"label": [name], "text": None, "item": None})
    return None


def _rounded_ids(dataset: IngestedDataset) -> Unclear | None:
    if not (dataset.notes.count("rounded_id") and (lost := dataset.notes.count("duplicate", "superseded"))):
        return None
    question = (
        f"a spreadsheet has rounded its ids to numbers such as 1.23E+18, and {lost:,} votes would be dropped as "
        "repeats. Are they really repeats?\nIf not, export the ids again as text."
    )
    return dataset.asking(question)


def _row_per_span(dataset: IngestedDataset) -> Unclear | None:
    """Offsets that are the same on all of an item's rows were given to the annotators, and are not their answer."""
    votes = dataset.roles.votes
    if dataset.roles.settings.spans or not (edges := edge_columns(votes.sheet)):
        return None
    start, end = (votes.sheet.rows[edge].str.strip_chars().cast(float, strict=False) for edge in edges)
    rows = pl.DataFrame({"item": votes.ids, "start": start, "end": end}).drop_nulls()
    longest = dataset.tables[ITEMS]["text"].str.len_chars().max() or _LONGEST_UNSEEN_TEXT
    # Times are named so too, but lie beyond the texts' ends.
    fits = 2 * (rows["end"] <= longest).sum() > rows.height
    if rows.n_unique() <= rows["item"].n_unique() or not fits:
        return None
    question = (
        f"{quote(start.name)} and {quote(end.name)} differ between the rows of one item. "
        "Is each row a span in the text?\nIf so, give --spans."
    )
    return dataset.asking(question, {"spans": True})


def _repeats(dataset: IngestedDataset) -> Unclear | None:
    """A rubric has a row for each criterion, and would be collapsed to its last."""
    if not (superseded := dataset.notes.count("superseded")) or dataset.roles.settings.time:
        return None
    found = (
        f"{superseded:,} votes would be replaced by a different one from the same annotator on the same item"
    )
    if column := _explaining_column(dataset):
        layout = dataset.roles.layout
        if not layout.annotators and names.named([column], names.ANNOTATOR):
            question = (
                f"each --label is read as one annotator's votes, but the column {quote(column)} names the annotators. "
                f"Are {quote_all(layout.labels, 5)} different questions?\n"
                "If so, give each as --question, or choose one with --label."
            )
            asked: Change = {"question": list(layout.labels), "label": None}
            return dataset.asking(question, asked, *({"label": [label]} for label in layout.labels))
        values = dataset.roles.votes.sheet.rows[column].drop_nulls().unique(maintain_order=True)
        question = (
            f"{found}. The column {quote(column)} tells them apart, with {quote_all(values, 12)}. Does it name the "
            f"question?\nIf so, give it as --question-column, or choose one with --where. "
            "If it says which vote is the later, give it as --time."
        )
        one = {"where": [*dataset.roles.settings.where, f"{column}={values[0]}"]}
        return dataset.asking(question, {"question_column": column}, one)
    if not dataset.notes.count("many_superseded"):
        return None
    others = [*_by_files(dataset), *_other_columns(dataset, "item"), *_other_columns(dataset, "annotator")]
    return dataset.asking(f"{found}. Are the item and the annotator the right columns?", *others)


def _explaining_column(dataset: IngestedDataset) -> str | None:
    """One with a few values, each of which an annotator has once on an item."""
    roles = dataset.roles
    sheet, layout = roles.votes.sheet, roles.layout
    key = pl.DataFrame(
        [roles.votes.ids.alias("item"), *(sheet.rows[c].alias("who") for c in layout.annotators[:1])]
    )
    votes = key.select(vote=pl.struct(pl.all()).hash())
    is_repeated = votes["vote"].is_duplicated()
    votes = votes.filter(is_repeated)
    used = {roles.votes.key, roles.time, *layout.annotators, *layout.labels}
    offered = sheet.export.fields if sheet.export else sheet.columns
    found = []
    for column in (column for column in offered if column not in used):
        cells = sheet.rows[column].filter(is_repeated)
        # One vote that was changed differs in any number of things, such as a remark or a confidence.
        is_usual = 10 * votes.height >= key.height and 2 * cells.n_unique() <= votes.height
        is_named = bool(names.named([column], names.QUESTION))
        is_likely = cells.count() and (is_usual or is_named)
        if is_likely and votes.with_columns(value=cells).n_unique() >= 0.95 * votes.height:
            found.append((not is_named, cells.n_unique(), column))
    return min(found)[2] if found else None


def _labellers(dataset: IngestedDataset) -> pl.DataFrame:
    """Machines count, since one person beside a machine is a usual study."""
    machines = dataset.tables[MACHINE_LABELS].select("item_id", annotator_id="labeller")
    return pl.concat([dataset.tables[ANNOTATIONS].select("item_id", "annotator_id"), machines])


def _one_annotator(dataset: IngestedDataset) -> Unclear | None:
    people = _labellers(dataset)["annotator_id"]
    if dataset.tables[ITEMS].height < _FEWEST_ITEMS or (people != people[0]).any():
        return None
    question = (
        f"every vote is by one annotator, {quote(people[0])}, so agreement cannot be measured. Did only "
        "one person label it?"
    )
    return dataset.asking(question, *_by_files(dataset), *_other_columns(dataset, "annotator"))


def _split_files(dataset: IngestedDataset) -> Unclear | None:
    votes = dataset.roles.votes
    if SOURCE not in dataset.roles.layout.annotators or dataset.roles.settings.annotator_from:
        return None
    if not (naming := shared_names(votes.ids, votes.sheet.rows[SOURCE])):
        return None
    name, _ = Counter(sorted(naming.values())).most_common(1)[0]
    files = sorted(file for file in naming if naming[file] == name)
    question = (
        f"{quote_all(files, 5)} have no item in common, and may all be the work of {quote(name)}. Is each file "
        "really by a different person?"
    )
    return dataset.asking(question, {"annotator_from": "shared-name"})


def _one_vote(dataset: IngestedDataset) -> Unclear | None:
    items = dataset.tables[ITEMS].height
    if items < _FEWEST_ITEMS or _labellers(dataset).height > items or dataset.roles.settings.pair:
        return None
    column = dataset.roles.votes.key
    cause = f", or does {quote(column)} number the votes and not the items" if column else ""
    question = (
        f"each of the {items:,} items has one vote, so agreement cannot be measured. Was each labelled "
        f"once{cause}?"
    )
    return dataset.asking(question, *_other_columns(dataset, "item"))


def _one_class(dataset: IngestedDataset) -> Unclear | None:
    """A column for each choice, taken for a column for each annotator, holds nothing but ticks."""
    labels, columns = dataset.tables[ANNOTATIONS]["label"], dataset.roles.layout.labels
    if len(columns) < 2 or dataset.tables[ITEMS].height < _FEWEST_ITEMS or (labels != labels[0]).any():
        return None
    question = f"every vote is {quote(labels[0])}. Are {quote_all(columns, 5)} really annotators, and not the choices?"
    return dataset.asking(question, {"label": None})


def _counts(dataset: IngestedDataset) -> Unclear | None:
    """People's ratings never add up to the same on every item, as tallies and ticks do."""
    sheet, layout = dataset.roles.votes.sheet, dataset.roles.layout
    if layout.shape != "one column per annotator" or len(layout.labels) < 2 or sheet.rows.height < 8:
        return None
    cells = pl.DataFrame([sheet.rows[column].cast(pl.Float64, strict=False) for column in layout.labels])
    totals = cells.sum_horizontal(ignore_nulls=False).round(2)
    if totals.has_nulls() or totals.n_unique() > 1 or cells.n_unique() == 1:
        return None
    question = (
        f"{quote_all(layout.labels, 5)} add up to {totals[0]:g} on every row, as counts of votes do. Is each "
        "really an annotator?\nIf they are counts, give each as --count."
    )
    counts = {"count": list(layout.labels), "label": None, "rows": None}
    return dataset.asking(question, {"label": None}, counts)


def _many_labels(dataset: IngestedDataset) -> Unclear | None:
    votes, settings = dataset.tables[ANNOTATIONS], dataset.roles.settings
    items, labels = dataset.tables[ITEMS].height, votes["label"].unique()
    is_told = settings.order or settings.cut or settings.interval or settings.spans
    if is_told or len(labels) < max(5, 0.8 * items):
        return None
    is_short_scale = len(labels) <= 11 and all(number(label) is not None for label in labels)
    if is_short_scale and votes.select("item_id", "label").n_unique() > items:
        return None
    question = (
        f"there are {len(labels):,} different labels for {items:,} items, such as {quote_all(labels.sort().head(3))}. "
        f"Are the labels really in {quote_all(dataset.roles.layout.labels, 5)}, and not ids or remarks?"
    )
    return _other_kind(dataset) or dataset.asking(question, *_other_columns(dataset, "label"))


def _other_kind(dataset: IngestedDataset) -> Unclear | None:
    if not (kind := kind_of_answer(dataset)):
        return None
    meaning = {"interval": "numbers on a scale", "tags": "sets of tags", "pair": "the winners of pairs"}
    labels = dataset.tables[ANNOTATIONS]["label"].n_unique()
    question = f"the {labels:,} labels look like {meaning[next(iter(kind))]}. Is each really a class?"
    return dataset.asking(question, kind, *_other_columns(dataset, "label"))


def doubt_of_guess(dataset: IngestedDataset) -> Unclear | None:
    """For a reading that was wholly guessed. Whoever names the columns has looked at what is in them."""
    if not (change := machines_apart(dataset)):
        return _other_kind(dataset) if dataset.tables[CLASSES].height > _LONGEST_SCALE else None
    question = (
        f"{quote_all(change['machine'], 8)} would be counted among the people. Are they not machine labellers?\n"
        "Give each as --machine, to have it judged against the people."
    )
    return dataset.asking(question, change)


def _most_dropped(dataset: IngestedDataset) -> Unclear | None:
    sheet, layout, notes = dataset.roles.votes.sheet, dataset.roles.layout, dataset.notes
    # A matrix, a user's copy of all the examples, or a row for another question has blanks by design.
    expects_blanks = (
        layout.shape != "one row per vote"
        or sheet.shape
        or isinstance(dataset.roles.settings, Member)
        or (sheet.export and len(sheet.export.questions) > 1 and not sheet.export.blank_is_answer)
    )
    kinds = _DROPPED if expects_blanks else (*_DROPPED, "blank_label", "missing_value")
    dropped, kept = notes.count(*kinds), _labellers(dataset).height + notes.count("duplicate", "superseded")
    if dropped <= max(kept, _FEWEST_ITEMS):
        return None
    reasons = ", ".join(f"{notes.count(kind):,} {kind}" for kind in kinds if notes.count(kind))
    question = (
        f"{dropped:,} of {dropped + kept:,} rows would be left out ({reasons}). Is most of the file "
        "really no vote?"
    )
    return dataset.asking(question, *(_other_columns(dataset, "label") if notes.count("blank_label") else []))


def _garbled(dataset: IngestedDataset) -> Unclear | None:
    """One encoding given for all files reads any that is UTF-8 without an error, and wrongly."""
    if dataset.roles.settings.encoding == ["utf-8"]:
        return None
    texts = pl.concat(
        [dataset.tables[ITEMS]["text"], dataset.tables[ANNOTATIONS]["label"].unique().alias("text")]
    )
    if (garbled := texts.filter(texts.str.contains("[ÃÂ][\xa0-\xbf]|â€|^ï»¿"))).is_empty():
        return None
    question = (
        f"{quote(garbled[0])} looks like UTF-8 that was read in another encoding. Is every file in that encoding?\n"
        "If only some are, give --encoding FILE=NAME for each."
    )
    return dataset.asking(question)


def _doubtful_codes(dataset: IngestedDataset) -> Unclear | None:
    if not (codes := sorted(dataset.notes.doubtful_codes) or _unshared_minus_one(dataset)):
        return None
    sign = "lie apart from the others" if dataset.notes.doubtful_codes else "fall on any item alike"
    question = (
        f"the votes for {quote_all(codes)} {sign}, as codes for a missing answer do. Are they "
        f"really answers?\nIf not, --map {codes[0]}= leaves one out."
    )
    return dataset.asking(question, {"label_map": dict.fromkeys(codes, "")})


def _unshared_minus_one(dataset: IngestedDataset) -> list[str]:
    """Beside 0 and 1 it may be a third class. But then annotators agree on it, as they do on the other two."""
    settings, votes = dataset.roles.settings, dataset.tables[ANNOTATIONS]
    is_told = settings.kind != "choice" or settings.cut or "-1" in settings.label_map
    if is_told or set(votes["label"].unique()) != {"-1", "0", "1"}:
        return []
    is_code = pl.col("label") == "-1"
    on_code, count = _agreement_on(votes, is_code)
    on_answers, _ = _agreement_on(votes.filter(~is_code), pl.col("label") == "1")
    return ["-1"] if 4 * on_code < on_answers and count * on_answers >= _FEWEST_MATCHES else []


def _agreement_on(votes: pl.DataFrame, is_chosen: pl.Expr) -> tuple[float, int]:
    """Fleiss's kappa for one class, and how many of its votes have another vote beside them."""
    own, size = is_chosen.sum().over("item_id"), pl.len().over("item_id")
    paired = votes.select(chosen=is_chosen, repeated=(own - 1) / (size - 1), size=size).filter(
        pl.col("size") > 1
    )
    if not 0 < (chosen := paired.filter("chosen")).height < paired.height:
        return 0, 0
    share = chosen.height / paired.height
    return (float(chosen["repeated"].sum()) / chosen.height - share) / (1 - share), chosen.height
