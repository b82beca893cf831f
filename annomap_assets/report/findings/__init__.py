"""What the stored tables say, in plain sentences: a module per topic."""

from collections.abc import Callable

from annomap_assets.report.findings import (
    agreement,
    annotators,
    labellers,
    maps,
    progress,
    rankings,
    review,
    scales,
    spans,
)
from annomap_assets.report.findings.finding import Finding
from annomap_assets.report.stored import Stored


def findings(stored: Stored, name: Callable[[str], str], texts: bool) -> list[Finding]:
    """The most useful first. `name` gives what an annotator is called. `texts` allows quotations."""
    if stored.kind == "spans":
        return list(spans.findings(stored, name, texts))
    if stored.kind == "interval":
        return [
            *progress.changes(stored, name),
            *scales.findings(stored, name),
            *(each for each in maps.findings(stored) if each.is_main),
            *progress.outlook(stored),
        ]
    machines, are_first = list(labellers.findings(stored, name)), labellers.is_the_job(stored)
    found = [
        *rankings.findings(stored, name),
        *(machines if are_first else []),
        *progress.changes(stored, name),
        *agreement.findings(stored),
        *review.findings(stored, texts),
        *annotators.findings(stored, name),
        *([] if are_first else machines),
        *progress.outlook(stored),
        *maps.findings(stored),
    ]
    return sorted(found, key=lambda finding: not finding.is_main)
