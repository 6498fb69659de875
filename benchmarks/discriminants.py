"""The contour paper's comparison: each discriminant ranks the same candidates.

Judging 1,000 samples three ways is slow, so the sampling rows take every eighth frame.

python -m benchmarks.discriminants
"""

from collections.abc import Iterable

import numpy as np

from benchmarks.desk import hit_rate
from benchmarks.desk_data import TAUGHT_FRAMES, Labelled, desk
from benchmarks.episodes import HEAD_PRIOR
from benchmarks.tables import print_table
from contour_localiser import Finder, FindSettings, PriorSettings
from contour_localiser.evaluation.metrics import HIT_IOU, iou
from contour_localiser.finder.matcher import Matcher
from contour_localiser.finder.search import Search
from contour_localiser.geometry.polygons import signed_area
from contour_localiser.model.model import Model

DISCRIMINANTS = ("wireframe", "contour", "marked")


def compare(model: Model, pictures: Labelled, numbers: list[int], search: str) -> dict[str, float]:
    """The hit rate of each discriminant's best among one set of candidates."""
    hits = dict.fromkeys(DISCRIMINANTS, 0.0)
    for number in numbers:
        image = pictures.image(number)
        size = image.shape[1], image.shape[0]
        searcher = Search((model,), size, FindSettings(search=search))
        [candidates], _ = searcher.candidates(image)
        outlines = candidates.matcher.outlines(candidates.fit)
        for name in DISCRIMINANTS:
            matcher = Matcher(model, 0, 0, size, FindSettings(discriminant=name))
            ranked = outlines[np.argsort(-matcher.weigh(searcher.pyramid, candidates.fit).log_odds)]
            first = next((o for o in ranked if not pictures.ignores(o, number)), ranked[0])
            hits[name] += iou(first, pictures.outlines[number]) >= HIT_IOU
    return {f"{name} %": count / len(numbers) for name, count in hits.items()}


def mean_of(rows: Iterable[dict[str, float]]) -> dict[str, float]:
    rows = list(rows)
    return {name: np.mean([row[name] for row in rows]) for name in rows[0]}


def head_models() -> list[Model]:
    """Ten training heads, each with a prior that spans the scales of the training labels."""
    faces = Labelled("classes/face/train")
    sizes = {n: abs(signed_area(outline)) ** 0.5 for n, outline in faces.outlines.items()}
    low, high = np.quantile(list(sizes.values()), [0.01, 0.99])
    return [
        faces.teach(
            n,
            prior=PriorSettings(min_scale=low / sizes[n], max_scale=high / sizes[n], **HEAD_PRIOR),
        )
        for n in list(sizes)[10::21]
    ]


def main() -> None:
    heads, test = head_models(), Labelled("classes/face/test")
    numbers = list(test.outlines)
    models = {name: desk(name).teach() for name in TAUGHT_FRAMES}
    rows = {}
    for search, step in (("guided", 1), ("sampling", 8)):
        rows[f"Desk, {search}"] = mean_of(
            compare(model, desk(name), desk(name).every(10)[::step], search)
            for name, model in models.items()
        )
        rows[f"One head, {search}"] = mean_of(
            compare(head, test, numbers[::step], search) for head in heads
        )
    print_table("Same candidates", rows)
    finders = (Finder(head, min_probability=0) for head in heads)
    rates = [hit_rate(test, numbers, (f.find(test.image(n)) for n in numbers)) for f in finders]
    print_table(
        "Default settings", {"One head": {"Find %": np.mean(rates), "Worst head %": min(rates)}}
    )


if __name__ == "__main__":
    main()
