"""Codes that stand for systems' names on a sheet, so that whoever judges a pair cannot tell whose answer is whose."""

import hashlib

CODE = r"^hidden-[0-9a-f]{12}$"


def code_of(*names: str) -> str:
    """For a system, give the pair's id too, so that it has another code in each pair."""
    return "hidden-" + hashlib.sha256("\0".join(names).encode()).hexdigest()[:12]
