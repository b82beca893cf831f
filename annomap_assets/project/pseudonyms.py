"""Names for annotators that only the project's secret can tie to their ids."""

import hmac
import re
from collections.abc import Mapping


def pseudonym(secret: bytes, annotator_id: str) -> str:
    """Twelve digits: two of 100,000 annotators share one in about one project of 50,000."""
    return f"a-{hmac.digest(secret, annotator_id.encode(), 'sha256')[:6].hex()}"


def renamed(note: str, names: Mapping[str, str]) -> str:
    """With each of these ids replaced where it stands as a word. A bare number or letter is more likely no id."""
    known = {name.casefold(): new for name, new in names.items() if len(name) > 1 and not name.isdecimal()}
    present = sorted((name for name in known if name in note.casefold()), key=len, reverse=True)
    pattern = rf"(?<!\w)({'|'.join(map(re.escape, present))})(?!\w)"
    if not present:
        return note
    return re.sub(pattern, lambda found: known.get(found[0].casefold(), ""), note, flags=re.I)
