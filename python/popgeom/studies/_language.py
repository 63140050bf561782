"""Manifolds of words and of their grammar in a language model (Mamou and colleagues)."""

from collections.abc import Sequence
from typing import Any

from popgeom import nets
from popgeom._base.files import PathLike
from popgeom._base.options import documented
from popgeom.nets.extraction.models import Model
from popgeom.report.chart import Chart
from popgeom.studies import _depth as depth
from popgeom.studies._networks import Run
from popgeom.studies.options import LANGUAGE, SETTINGS
from popgeom.studies.result import Study

_SUBJECTS = {
    "word": "Word",
    "upos": "Part-of-speech",
    "semtag": "Semantic-tag",
    "entity": "Named-entity",
    "depth": "Tree-depth",
}
_METHODS = (
    "Following Mamou et al., 2020, the tokens of each word, part of speech, semantic tag, type of "
    "named entity and depth in the dependency tree were a manifold. A token's vector was the mean "
    "over its word pieces or, masked, that of one mask token in place of the whole word."
)


@documented(LANGUAGE, SETTINGS, defaults=Run)
def language(
    treebank: PathLike,
    model: Model = "google-bert/bert-base-cased",
    *,
    entities: Sequence[PathLike] = (),
    semtags: PathLike | None = None,
    semtag_column: int = 4,
    classes: int = 25,
    per_class: int = 50,
    **settings: Any,
) -> Study:
    """Follow words and their grammar through a language model, masked and unmasked.

    Returns
    -------
    Study
        `claims` has the verdict on each claim. `.plot()` draws it, and `.report()` writes a page.

    Examples
    --------
    >>> print(pg.studies.language("treebank.conllu"))
    """
    run = Run(model, **settings)
    texts = [(nets.Words.open(treebank), ["word", "upos", "depth"])]
    if semtags is not None:
        tagged = nets.Words.open(semtags, columns={"semtag": semtag_column}, joiner="~")
        texts.append((tagged, ["semtag"]))
    if entities:
        texts.append((nets.Words.open(*entities), ["entity"]))
    texts = [(run.sample(text, sets, classes, per_class), sets) for text, sets in texts]
    # The embedding of a mask holds nothing but its position.
    layers = run.layers or [n for n in run.hidden_layers(texts[0][0]) if "embed" not in n.lower()]
    sources = [
        {"stimuli": words, "labels": sets, "tags": {"tokens": tokens}}
        for text, sets in texts
        for tokens, words in (("masked", text.masked()), ("unmasked", text))
    ]
    found = run.sweep(sources, layers=layers)

    subjects = {n: s for n, s in _SUBJECTS.items() if any(n in sets for _, sets in texts)}
    masked, unmasked = (
        {subject: found.analysis(labels=name, tokens=tokens) for name, subject in subjects.items()}
        for tokens in ("masked", "unmasked")
    )
    claims = []
    for subject, one in masked.items():
        if subject == _SUBJECTS["depth"]:
            text = "Tree-depth capacity is the exception, and falls"
            claims.append(depth.claim(text, one, -1))
        else:
            claims += depth.untangling(subject, one)
    side_by_side = [
        depth.panel(analyses, measure, title)
        for measure in ("capacity", "mean_field_capacity")
        for title, analyses in (("Masked", masked), ("Unmasked", unmasked))
    ]
    caption = f"Capacity {depth.span(masked['Word'])}. {depth.ERRORS}"
    sizes = ", ".join(f"{subject.lower()} {depth.size(one)}" for subject, one in masked.items())
    return run.study(
        found,
        _METHODS,
        {"classes": classes, "per_class": per_class},
        title="Language manifolds in a masked language model",
        design=f"{run.name}. Classes × tokens: {sizes}.",
        claims=claims,
        rules=f"The claims are about masked tokens. {depth.RULES}",
        charts=[
            Chart(name="capacity", caption=caption, panels=side_by_side, columns=2),
            depth.geometry_chart("masked", "Masked tokens", masked),
            depth.geometry_chart("unmasked", "Unmasked tokens", unmasked),
        ],
    )
