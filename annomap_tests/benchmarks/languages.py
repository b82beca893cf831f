"""The English encoder beside the multilingual one, on texts in three other languages.

python -m annomap_tests.benchmarks.languages
"""

import os
import warnings
from pathlib import Path

import annomap

SETS = {
    "Chinese": ("mturk", {}),
    "Russian": ("toloka", {}),
    "German": (
        "wide",
        {"item": "inner_id", "label": ["annotator_20", "annotator_21"], "map": {"Inflationsnarrative": None}},
    ),
}
FIGURES = """
select
    (select avg(value) from hidden_vote_scores where method = 'consensus' and metric = 'log_loss'),
    (select avg(value) from model_scores where metric = 'weighted_f1' and level = 'item')
"""


def main():
    warnings.simplefilter("ignore")
    print("| Log loss of hidden votes, F1 of `quick` | Default | `--multilingual` |")
    for language, (folder, options) in SETS.items():
        path = Path(os.environ["ANNOMAP_CORPORA"]) / "exports" / folder
        results = (
            annomap.analyze(path, models="quick", multilingual=each, **options) for each in (False, True)
        )
        cells = ("{:.3f}, {:.3f}".format(*result.sql(FIGURES).row(0)) for result in results)
        print(f"| {language} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
