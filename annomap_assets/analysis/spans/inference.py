"""The chance that each span is right, from who marked what and from the text. No expert's span is used.

Three questions are fitted in turn, each as in Dawid and Skene (1979): whether there is anything to mark at a place,
which of the rival stretches has its edges, and what its label is. The words give each of them a prior.
"""

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import expit, log_expit, logit, softmax

from annomap_assets.analysis.bootstrap import Array
from annomap_assets.analysis.spans.candidates import LIKELY, Candidates
from annomap_assets.analysis.spans.marks import SPAN, VOTE, Marks, codes, group_totals
from annomap_assets.analysis.spans.words import Words, label_odds

ROUNDS = 10
PRIOR_SPANS = 10  # An annotator is taken to be like the rest until they have marked about this many.
CORRELATION = 0.2  # People make the same mistakes, so each further mark tells less than the first.
WRONG_EDGE = 0.2  # The chance that an edge which is wrong falls on one given word.
UNRELATED = 1e-3  # The chance of a mark that has nothing to do with the span.
# What the words count for beside the annotators: on whether a span is there, and on its edges and its label.
WORDS_ON_PLACE, WORDS_ON_CHOICE = 1.5, 0.3
WORTH_KEEPING = 0.2
CAREFUL = 0.85  # The share of spans that an annotator must find for their word to stand where they are alone.


def _rate(groups: Array, hits: Array, weights: Array) -> Array:
    """For each row, how often its group hits."""
    usual = (hits @ weights + 0.9 * PRIOR_SPANS) / (weights.sum() + PRIOR_SPANS)
    own = group_totals(groups, hits * weights) + PRIOR_SPANS * usual
    return np.asarray(own / (group_totals(groups, weights) + PRIOR_SPANS))


def _worth(answers: Array, correlation: float = CORRELATION) -> Array:
    return np.asarray(1 / (1 + correlation * np.maximum(answers - 1, 0)))


class _Fit:
    """An answer is an annotator on a stretch. A touch is an answer with a span there, whatever its edges."""

    def __init__(self, marks: Marks, words: Words, candidates: Candidates, labels: list[str]) -> None:
        self.words, self.rivals, self.size = words, candidates.rivals, candidates.stretches.height
        self.first, self.stop = words.ranges(candidates.stretches)
        self.item = codes(candidates.stretches, "item_id")
        answers = candidates.answers
        self.row, self.who = answers["row"].to_numpy(), codes(answers, "annotator_id")
        self.is_touch = answers["label"].is_not_null().to_numpy()
        touches = answers.filter(self.is_touch)
        self.at, self.by, self.vote = self.row[self.is_touch], self.who[self.is_touch], codes(touches, *VOTE)
        self.likeness = touches["likeness"].to_numpy()
        self.edges = []
        for edge, word in (("has_start", self.first), ("has_end", self.stop)):
            off = touches.with_columns(shift=word[touches["row_other"].to_numpy()] - word[self.at])
            self.edges.append((touches[edge].to_numpy(), codes(off, "shift"), codes(off, "row", "shift")))
        self.is_exact = self.likeness == 1
        self.viewers, self.touches = np.bincount(self.row), self._sum(np.ones(len(self.at)))
        self.votes = self._sum(self.is_exact)
        given = touches["label"].replace_strict(labels, range(len(labels))).to_numpy()
        self.habits, habit = np.unique(np.column_stack([self.by, given]), axis=0, return_inverse=True)
        self.given = sparse.csr_array((self.likeness, (self.at, habit)), shape=(self.size, len(self.habits)))
        self.label_cues = words.label_cues(self.first, self.stop)
        counts = np.bincount(words.item, minlength=len(marks.texts)).tolist()
        lengths = dict(zip(marks.texts, counts, strict=True))
        read = marks.seen.with_columns(read=pl.col("item_id").replace_strict(lengths))
        read = read.group_by("annotator_id").agg(pl.sum("read"))
        self.read = read.join(answers, on="annotator_id", how="semi").sort("annotator_id")["read"].to_numpy()

        self.real = 0.98 * np.sqrt(self.touches / self.viewers)
        self.choice = self._among_rivals(2 * np.log(self.votes + 0.01))
        self.label = np.full((self.size, len(labels)), 1e-3)
        np.add.at(self.label, (self.at, given), 1)
        # Somebody chose its start, somebody its end, and somebody its label.
        self.is_backed = (self.label > 1) & np.all([self._sum(has) for has, *_ in self.edges], 0)[:, None]
        self.label /= self.label.sum(1, keepdims=True)

    def _sum(self, of_touches: Array) -> Array:
        return np.bincount(self.at, of_touches, self.size)

    def _among_rivals(self, scores: Array) -> Array:
        one, other = self.rivals
        return np.asarray(1 / np.bincount(one, np.exp((scores[other] - scores[one]).clip(max=50))))

    def run(self) -> Array:
        """The chance of each stretch with each label."""
        for turn in range(ROUNDS):
            right = self.real * self.choice
            if turn % 2 == 0:
                inside, fitting = self._from_the_words(right)
            # Only what somebody else touched too shows how an annotator marks.
            finds = _rate(self.who, self.is_touch, right[self.row] * (self.touches[self.row] > self.is_touch))
            self.real = expit(WORDS_ON_PLACE * inside + self._for_a_span(finds))
            shown = right * (self.touches > 1)
            for_edges, is_among_them = self._for_edges(shown)
            scores = for_edges + WORDS_ON_CHOICE * fitting + np.log(self.real.clip(1e-12))
            self.choice = self._among_rivals(scores)
            self.label = self._labels(right, shown)
        self.is_careful = np.bincount(self.row, finds) > CAREFUL * self.viewers
        right = self.real * self.choice * is_among_them * (best := self.label.max(1))
        right = expit(logit(right.clip(1e-9, 1 - 1e-9)) + self._attention(right))
        # What all of them get wrong cannot be seen in their marks. It is taken to grow with what each misses.
        return np.asarray((right / best * np.sqrt(finds.mean()))[:, None] * self.label)

    def _from_the_words(self, right: Array) -> tuple[Array, Array]:
        """The log-odds of a span there, and the log of the chance that one would have just these edges."""
        first, last = self.first, self.stop - 1
        inside, starts, ends = self.words.learn(first, self.stop, right)
        inner = np.r_[0, np.cumsum(inside)]
        goes_on = np.r_[0, np.cumsum(log_expit(-ends[:-1]) + log_expit(-starts[1:]))]
        fitting = log_expit(starts[first]) + log_expit(ends[last]) + goes_on[last] - goes_on[first]
        return (inner[self.stop] - inner[first]) / (self.stop - first), fitting

    def _for_a_span(self, finds: Array) -> Array:
        """How often someone marks a word wrongly is told from the marks that nobody shares.

        Told from the fit itself, it would fall to zero, or rise until a thorough annotator counted for nothing.
        """
        missed = np.bincount(self.row, ~self.is_touch * np.log1p(-finds))
        alone = (self.touches == 1) * -np.expm1(missed) * (self.stop - self.first)
        wrong = np.bincount(self.by, self.is_exact * alone[self.at], len(self.read))
        prior_words = 20 * PRIOR_SPANS
        invents = (wrong + prior_words * (wrong.sum() + 0.1) / self.read.sum()) / (self.read + prior_words)
        marked = self._sum(np.log(finds[self.is_touch] / invents[self.by]).clip(0.1))
        return np.asarray(marked * _worth(self.touches) + missed)

    def _for_edges(self, shown: Array) -> tuple[Array, Array]:
        """The evidence for each stretch, and the chance that its edges are better than ones that nobody chose."""
        fits, is_among_them, correlation = np.zeros(len(self.at)), np.ones(self.size), 0.0
        for has_edge, shift, place in self.edges:
            exact = _rate(self.by, has_edge, shown[self.at])
            fits += np.log(np.where(has_edge, exact, (1 - exact) * WRONG_EDGE * self.likeness**2))
            alike, shared = self._coincidence(~has_edge, shown[self.at], shift, place)
            support = self._sum(has_edge * (logit(exact) - np.log(alike)))
            is_among_them *= expit(support * _worth(self._sum(has_edge), shared) + np.log(alike))
            correlation += shared / 2
        evidence = self._sum((fits - np.log(UNRELATED)).clip(0)) * _worth(self.viewers, correlation)
        return evidence, np.where(self.touches > 0, is_among_them, 1)

    def _coincidence(
        self, is_wrong: Array, weights: Array, shift: Array, place: Array
    ) -> tuple[float, float]:
        """How often two people's wrong edges are the same, and that beyond chance, as in Cohen's kappa."""
        weights = weights * is_wrong
        same, pairs = (weights @ (group_totals(each, is_wrong) - 1) for each in (place, self.at))
        alike = (same + PRIOR_SPANS * WRONG_EDGE) / (pairs + PRIOR_SPANS)
        chance = np.square(np.bincount(shift, weights) / (weights.sum() + 1)).sum()
        beyond = max(same - pairs * chance, 0) / (1 - chance)
        return alike, (beyond + PRIOR_SPANS * CORRELATION) / (pairs + PRIOR_SPANS)

    def _labels(self, right: Array, shown: Array) -> Array:
        """Each annotator has a row of confusions for each label that they ever give."""
        (who, given), count = self.habits.T, self.label.shape[1]
        counts = self.given.T @ (shown[:, None] * self.label)
        usual, totals = 3 * np.eye(count) + 1 / count, np.zeros((len(self.read), count))
        np.add.at(usual, given, counts)
        np.add.at(totals, who, counts)
        confusions = (counts + PRIOR_SPANS * (usual / usual.sum(0))[given]) / (totals[who] + PRIOR_SPANS)
        known = (right * (self.touches > 0))[:, None] * self.label
        shares = (known.sum(0) + 1) / (known.sum() + count)
        prior = np.log(shares) + WORDS_ON_CHOICE * label_odds(self.label_cues, known, shares)
        return np.asarray(softmax(prior + self.given @ np.log(confusions) * _worth(self.touches)[:, None], 1))

    def _attention(self, right: Array) -> Array:
        """Whoever found more of a text's likely spans read it more closely, so their other marks count more."""
        text = np.zeros(self.vote.max() + 1, int)
        text[self.vote] = self.item[self.at]
        weights = (np.bincount(self.vote, self.is_exact * right[self.at]) + 0.01) ** 3
        share = self._sum(self.is_exact * (weights / group_totals(text, weights))[self.vote])
        return np.asarray(np.log((share + 0.05) / (self.votes / self.viewers + 0.05)))

    def kept(self, chances: Array) -> Array:
        """The likeliest first. A long passage's edges may all be unlikely, though it is surely there."""
        one, other = self.rivals
        rivals, starts = other[np.argsort(one)], np.r_[0, np.cumsum(np.bincount(one))]
        has_its_share = self.choice * np.bincount(one) > 0.99
        is_there = (self.touches >= np.minimum(2, self.viewers)) & (self.real > 0.5) & has_its_share
        wanted, kept = (chances > WORTH_KEEPING) | (is_there & (chances > 0)), np.zeros(self.size, bool)
        for each in np.flatnonzero(wanted)[np.argsort(-chances[wanted].round(9), kind="stable")]:
            kept[each] = not kept[rivals[starts[each] : starts[each + 1]]].any()
        return kept


def infer(marks: Marks) -> pl.DataFrame:
    """Each span that anybody marked or that is likely, with its `probability` and `is_kept`."""
    if marks.spans.is_empty():
        return marks.spans.select(SPAN).with_columns(probability=0.0, is_kept=False)
    words, labels = Words(marks.texts), marks.spans["label"].unique().sort()
    candidates = Candidates.of(marks, words)
    fit = _Fit(marks, words, candidates, labels.to_list())
    chances = fit.run()
    marked = candidates.marked.group_by(pl.col("row").cast(pl.Int64), "label").agg(votes=pl.len())
    row, label = marked["row"].to_numpy(), labels.search_sorted(marked["label"]).to_numpy()
    is_alone = fit.is_careful & (fit.viewers == 1)
    # What a careful annotator marked alone, or several with nobody against, comes before any chance.
    stands = np.zeros(chances.shape, bool)
    stands[row, label] = is_alone[row] | (marked["votes"].to_numpy() >= np.maximum(fit.viewers[row], 2))
    # The words may be wrong too. Against everyone, or against careful annotators, they count for half.
    is_sure = stands.any(1) | is_alone | (fit.is_careful & (fit.touches == 0))
    usual = chances[stands].sum() / max(stands.sum(), 1)
    chances[is_sure] = (chances + stands * np.maximum(chances, usual))[is_sure] / 2
    may_be_kept = (chances > 0.5) | np.where(is_alone[:, None], stands, fit.is_backed)
    ranks = (chances + stands) * may_be_kept
    rows = np.flatnonzero(fit.kept(ranks.max(1)))
    is_kept = np.zeros(chances.shape, bool)
    is_kept[rows, ranks[rows].argmax(1)] = True
    is_listed = is_kept | ((chances > LIKELY) & (fit.touches == 0)[:, None])
    is_listed[row, label] = True
    row, label = np.nonzero(is_listed)
    spans = candidates.stretches[row].with_columns(
        labels.gather(label), probability=chances[row, label].round(6), is_kept=is_kept[row, label]
    )
    return spans.group_by(SPAN).agg(pl.max("probability", "is_kept")).sort(SPAN)
