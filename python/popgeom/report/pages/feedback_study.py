"""The report of the feedback study."""

from functools import partial

from popgeom.plots.feedback_study import behavior
from popgeom.report.document import Block, Document, Plot, Section, Table, embedded, page
from popgeom.report.pages.study import by_verdict
from popgeom.results.feedback_study import FeedbackStudy

_CLAIMS = (
    "Each claim, beside the figures of Luo, Alvarez and Konkle for LRM3 on ImageNet. A direction "
    "holds if its 95% interval leaves out 0, and is otherwise unclear. Little and barely mean "
    "under a tenth of the separation, and kept means ρ of 0.9 or more. Drift is the prototypes' "
    "mean shift along the two components of the PCA view."
)
_BEHAVIOR = (
    "Held-out images. a: accuracy by pass. b: each class's compaction against its gain in accuracy "
    "from pass 1 to pass 3. c: how often pass 3 names one class of a pair of images, or a class in "
    "neither (a false alarm), without and with steering to that class. Bands and bars in a and c: "
    "±1 standard error over images. d: capacity of the last hidden layer, ±1 Monte Carlo standard "
    "error."
)
_METHODS = (
    "A network with long-range modulatory feedback (Konkle and Alvarez, 2023) ran three passes on "
    "each image, and its last layer was compared between passes 1 and 3 (Luo et al., 2025), less "
    "each image's mean logit, which affects neither the answer nor the feedback. "
    "Accuracy is the share of held-out images whose largest output, among all outputs, is their "
    "class's. For steering, held-out images of two classes were averaged or set side by side, and "
    "the last layer's feedback was replaced by a class's mean output in pass 1, at three times the "
    "learned strength. Steering counts as working if it adds more hits than false alarms."
)


@page.register
def _study(study: FeedbackStudy) -> Document:
    accuracy = [
        {"pass": index, "accuracy": mean.value, "se": mean.se}
        for index, mean in enumerate(study.accuracy, 1)
    ]
    steering = [
        {"composite": test.composite, "class": kind, "steered": steered}
        | {"share": mean.value, "se": mean.se, "pairs": test.pairs}
        for test in study.steering
        for kind, steered, mean in [
            ("present", False, test.target),
            ("present", True, test.target_steered),
            ("absent", False, test.absent),
            ("absent", True, test.absent_steered),
        ]
    ]
    blocks: list[Block] = [
        Plot("behavior", _BEHAVIOR, partial(behavior, study=study)),
        Table("accuracy", "Accuracy on held-out images.", accuracy),
        Table("steering", "How often pass 3 names the class.", steering),
    ]
    sections = [
        Section("Claim by claim", [Table("claims", _CLAIMS, study.rows())]),
        Section("Accuracy, steering and capacity", blocks),
        embedded(study.comparison, "geometry", "The last layer, from pass 1 to pass 3"),
        embedded(study.hidden_capacity, "hidden", "The last hidden layer, by pass"),
    ]
    return Document(
        "What feedback does to class geometry",
        sections,
        [_METHODS],
        subtitle=study.design(),
        findings=[study.accuracies(), *by_verdict(study.claims()), *study.notes],
    )
