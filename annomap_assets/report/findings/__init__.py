"""What the stored tables say, in plain sentences: a module per topic. Each is silent where its tables are empty."""

from collections.abc import Callable

from annomap_assets.report.findings import agreement, annotators, labellers, progress, rankings, review
from annomap_assets.report.findings.finding import Finding, headlines
from annomap_assets.report.stored import Stored


def all_findings(stored: Stored, name: Callable[[str], str], texts: bool) -> list[Finding]:
    """The most useful first. `name` gives what an annotator is called. `texts` allows quotations."""
    machines, are_first = list(labellers.findings(stored, name)), labellers.is_the_job(stored)
    return [
        *rankings.findings(stored, name),
        *(machines if are_first else []),
        *progress.changes(stored, name),
        *agreement.findings(stored),
        *review.findings(stored, texts),
        *annotators.findings(stored, name),
        *([] if are_first else machines),
        *progress.outlook(stored),
    ]


def findings(stored: Stored, name: Callable[[str], str], texts: bool) -> list[Finding]:
    """Those that the report, the command and the table `findings` open with."""
    return headlines(all_findings(stored, name, texts))
