"""Warn when an encoder would see little of what the texts say."""

from collections.abc import Sequence

from annomap_assets.training.conventions import USUAL_TOKENS
from annomap_assets.training.encodings import Encodings
from annomap_assets.training.inputs import Text

_SAMPLE = 2000
_TRUNCATED_SHARE = 0.1
# These make up about a fifth of running English, and are rare in other languages.
_ENGLISH = "the and of to that you it this with for are have not they be what but your about we"
_ENGLISH_SHARE = 0.03
# Only a vocabulary that was made for English holds all of these whole.
_ENGLISH_TOKENS = "although because thought government"
_MULTILINGUAL_VOCABULARY = 100_000


def warn_if_unsuitable(encodings: Encodings, texts: Sequence[Text]) -> None:
    warn_if_not_english(encodings, texts)
    lengths = encodings.tokens(_sample(texts)).lengths
    cut = (lengths == lengths.max()).mean()
    if cut > _TRUNCATED_SHARE and lengths.max() >= encodings.token_limit:  # The limit takes seconds to load.
        can_grow = encodings.token_limit == encodings.conventions.token_limit(encodings.max_tokens)
        beyond = f" above {USUAL_TOKENS}" if encodings.token_limit < encodings.max_tokens else ""
        remedy = f"Raise the model's `max_tokens`{beyond}" if can_grow else "Choose a longer encoder"
        encodings.host.warn(
            f"{cut:.0%} of the texts are cut off at {encodings.token_limit} tokens. "
            f"{remedy} in annomap.toml if their ends matter."
        )


def warn_if_not_english(encodings: Encodings, texts: Sequence[Text]) -> None:
    if not _look_english(_sample(texts)) and _is_english_only(encodings):
        encodings.host.warn(
            f'The texts do not look like English, and the encoder "{encodings.name}" knows only '
            "English. Add the votes with --multilingual, which chooses an encoder for 50 languages."
        )


def _sample(texts: Sequence[Text]) -> Sequence[Text]:
    return texts[:: max(1, len(texts) // _SAMPLE)]


def _look_english(texts: Sequence[Text]) -> bool:
    joined = " ".join(text if isinstance(text, str) else " ".join(text) for text in texts)
    words = joined.lower().split()
    common = set(_ENGLISH.split())
    return sum(word in common for word in words) >= _ENGLISH_SHARE * len(words)


def _is_english_only(encodings: Encodings) -> bool:
    tokenizer = encodings.tokenizer
    ids = tokenizer(" " + _ENGLISH_TOKENS, add_special_tokens=False)["input_ids"]
    are_whole = len(ids) == len(_ENGLISH_TOKENS.split()) and tokenizer.unk_token_id not in ids
    return are_whole and len(tokenizer) < _MULTILINGUAL_VOCABULARY
