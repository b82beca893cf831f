"""The two ways in which work stops with a message for the user, and the checks of a name that was given."""

import difflib
from collections.abc import Collection, Iterable, Sequence


class AnnomapError(Exception):
    """Something that the user can put right. The message names the place and the remedy."""


class NotApplicable(AnnomapError):
    """The data cannot support this step, such as training without text. The run goes on."""


def require_known(kind: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            close = difflib.get_close_matches(name.lower(), known, n=1)
            remedy = (
                f'Did you mean "{close[0]}"?' if close else f"Choose from: {', '.join(dict.fromkeys(known))}."
            )
            raise AnnomapError(f'There is no {kind} named "{name}". {remedy}')


def only_one(kind: str, given: str | None, known: Sequence[str]) -> str:
    if given is None and len(known) != 1:
        raise AnnomapError(f"Say which {kind} with --{kind}: {', '.join(known) or 'there is none yet'}.")
    return given or known[0]
