"""What feedback does to class geometry (Luo, Alvarez and Konkle), to accuracy and to capacity."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

import popgeom as pg
from popgeom import nets, stats
from popgeom._base.job import Progress, progress_reporter
from popgeom._base.labels import Labels
from popgeom._base.network_options import GLOSSARY
from popgeom._base.options import documented, option
from popgeom.io.layouts.matching import drawn
from popgeom.measures.compare.result import Comparison
from popgeom.measures.readout.predicted import PredictivitySeries
from popgeom.nets.devices import choose_device, torch_threads
from popgeom.nets.extraction.running import device_of, seeded
from popgeom.nets.feedback.checkpoints import load_classifier
from popgeom.nets.feedback.evaluation import COMPOSITES, layers_by_pass, steered_answers
from popgeom.nets.images import split_folders
from popgeom.nets.stimuli.images import ImageClasses
from popgeom.studies._feedback_claims import Numbers, SteeringTest, as_study
from popgeom.studies.options import FEEDBACK
from popgeom.studies.result import Study

PASSES = 3
HIDDEN_LAYER = "classifier.5"
MOST_PAIRS = 2000
Array = NDArray[Any]


@documented(FEEDBACK, glossary=GLOSSARY)
def feedback(
    data: str | Path,
    checkpoint: str | Path | None = None,
    *,
    baseline: str | Path | None = None,
    responses: Any = None,
    stimuli: str | Path | None = None,
    predictor: str = "features.7",
    runs: str | Path | None = None,
    epochs: int = nets.TrainingOptions.epochs,
    classes: int = 100,
    images_per_class: int = 300,
    seed: int = 0,
    device: str | None = None,
    threads: int | None = None,
    progress: Progress = True,
    on_epoch: Callable[[dict[str, Any]], None] | None = None,
) -> Study:
    """Compare passes 1 and 3 of a feedback network: class geometry, accuracy and capacity.

    Returns
    -------
    Study
        `claims` has the verdict on each claim, `numbers["accuracy"]` the accuracy of each pass, and
        `comparisons["last layer"]` the whole change in the last layer.

    Examples
    --------
    >>> print(pg.studies.feedback("images", runs="networks"))
    """
    if classes < 3 or images_per_class < 2 or seed < 0:
        raise ValueError("the study needs 3 classes of 2 images or more, and a seed of 0 or more")
    shown = _shown_images(responses, stimuli)
    where = choose_device(device)
    train_root, test_root = split_folders(data)
    images, held_out = _choose_images(train_root, test_root, classes, images_per_class, seed)
    if checkpoint is None:
        if runs is None or test_root is None:
            raise ValueError(
                "give a checkpoint; or, to train one, images split into train and val or test, "
                f"and a folder for its files as {option('runs', ..., flag='out')}"
            )
        for model in ("small-lrm3",) if baseline else ("small-lrm3", "small"):
            options, run = nets.TrainingOptions(model, epochs, seed=seed), Path(runs, model)
            nets.train(data, run, options, device=where, threads=threads, on_epoch=on_epoch)
        checkpoint, baseline = Path(runs, "small-lrm3"), baseline or Path(runs, "small")
    network = load_classifier(checkpoint).to(where)
    plain = load_classifier(baseline).to(where) if baseline else None
    _check_networks(network, plain, images)
    common: dict[str, Any] = {"seed": seed, "threads": threads, "progress": progress}
    predictivity = (
        _predictivity(network, plain, shown, responses, predictor, common) if shown else []
    )

    with torch_threads(threads), progress_reporter(progress, "Running the network") as report:
        [logits] = layers_by_pass(network, images, PASSES, report=lambda x: report(0.3 * x))
        [untrained_logits] = layers_by_pass(
            _with_untrained_feedback(network, seed).to(where),
            images,
            PASSES,
            report=lambda x: report(0.3 + 0.3 * x),
        )
        test_logits, hidden = layers_by_pass(
            network, held_out, PASSES, ["output", HIDDEN_LAYER], lambda x: report(0.6 + 0.2 * x)
        )
        prototypes = np.stack([logits[0, rows].mean(0) for rows in _by_class(images)])
        units = _output_units(network, images.classes, prototypes)
        correct = test_logits.argmax(2) == units[held_out.labels]
        plain_accuracy = plain_gain = None
        if plain is not None:
            [plain_logits] = layers_by_pass(plain, held_out, 1)
            plain_correct = plain_logits[0].argmax(1) == units[held_out.labels]
            plain_accuracy = stats.mean(plain_correct)
            plain_gain = stats.mean(1.0 * correct[-1] - plain_correct)
        steering = _steering(
            network, held_out, prototypes, units, seed, lambda x: report(0.8 + 0.2 * x)
        )

    names = np.array(images.classes)
    comparison = _first_to_last(logits, names[images.labels], **common)
    untrained = _first_to_last(
        untrained_logits, names[images.labels], k=1, capacity=False, **common
    )
    capacity = pg.analyze(
        {f"pass {index}": rows for index, rows in enumerate(hidden, 1)},
        names[held_out.labels],
        blocks=False,
        shuffled=False,
        **common,
    )
    gain = correct[-1].astype(float) - correct[0]
    by_name = dict(zip(images.classes, _by_class(held_out), strict=True))
    class_gain = np.array([gain[by_name[str(label)]].mean() for label in comparison.labels])
    pca, link = comparison.pca, untrained.local_global
    numbers = Numbers(
        model=network.name,
        held_out=len(held_out),
        accuracy=[stats.mean(row) for row in correct],
        accuracy_gain=stats.mean(gain),
        baseline_accuracy=plain_accuracy,
        baseline_gain=plain_gain,
        class_gain=class_gain,
        compaction_against_gain=stats.correlation(comparison.per_class.compaction, class_gain),
        drift=[] if pca is None else [stats.mean(shifts) for shifts in (pca.after - pca.before).T],
        steering=steering,
        untrained_compaction=stats.Mean(
            value=untrained.compaction.mean, se=untrained.compaction.se
        ),
        untrained_local_global=stats.Correlation(r=link.r, p=link.p) if link else None,
        predictivity=predictivity,
    )
    sizes = {"classes": classes, "images_per_class": images_per_class, "seed": seed}
    notes = _notes(network, images, split=test_root is not None)
    return as_study(numbers, comparison, capacity, options=sizes, notes=notes)


def _first_to_last(logits: Array, labels: Array, **options: Any) -> Comparison:
    # Softmax and feedback both ignore an image's mean logit. It is taken out in float64, so that
    # its rounding does not stay behind as one more dimension.
    centered = logits[[0, -1]].astype(float)
    centered -= centered.mean(2, keepdims=True)
    passes = {"pass 1": centered[0], f"pass {PASSES}": centered[1]}
    # The paper's claims are of uncentred rows, and centring would leave no shared drift to test.
    found = pg.compare_sequence(passes, labels, center=False, blocks=False, **options)
    return found.comparisons[0]


def _with_untrained_feedback(network: nets.Classifier, seed: int) -> nets.Classifier:
    """Its pass 1 is the network's own, so it shows what any modulation at all would do."""
    with seeded(seed):
        fresh = nets.Classifier(network.name, network.outputs)
    fresh.feedforward.load_state_dict(network.feedforward.state_dict())
    return fresh.eval()


def _shown_images(responses: Any, stimuli: str | Path | None) -> nets.Images | None:
    if (responses is None) != (stimuli is None):
        raise ValueError(f"give both {option('responses', ...)} and {option('stimuli', ...)}")
    return None if stimuli is None else nets.Images.open(stimuli)


def _predictivity(
    network: nets.Classifier, plain: nets.Classifier | None, shown: nets.Images, responses: Any,
    layer: str, common: dict[str, Any],
) -> list[PredictivitySeries]:  # fmt: skip
    """A series compares each of its members with the first, so the backbone needs its own."""

    def by_pass(model: nets.Classifier, passes: int) -> list[Array]:
        where = device_of(model)
        with nets.extract(model, shown, layer, passes=passes, device=where, **common) as found:
            if len(found) != passes:
                raise ValueError(f"{option('predictor', layer)} must name one layer")
            return [np.array(found.features(name)) for name in found]

    passes = {f"pass {index}": rows for index, rows in enumerate(by_pass(network, PASSES), 1)}
    series = [passes]
    if plain is not None:
        series.append(
            {"no feedback": by_pass(plain, 1)[0], f"pass {PASSES}": passes[f"pass {PASSES}"]}
        )
    return [pg.predictivity(each, responses, **common) for each in series]


def _choose_images(
    train_root: Path, test_root: Path | None, classes: int, per_class: int, seed: int
) -> tuple[ImageClasses, ImageClasses]:
    """Images for the geometry, and held-out ones of the same classes for all else."""
    images = ImageClasses.under(train_root)
    if len(images.classes) < 3:
        raise ValueError(f"the study needs 3 classes or more; {train_root} has {images.classes}")
    chosen = drawn(np.arange(len(images.classes)), classes, seed, "classes")
    names = [images.classes[index] for index in sorted(chosen)]
    images = images.of_classes(names)
    if test_root:
        held_out = ImageClasses.under(test_root).of_classes(names)
    else:
        held = np.concatenate([rows[1::4] for rows in _by_class(images)])
        held_out = images.subset(held)
        images = images.subset(np.setdiff1d(np.arange(len(images)), held))
    for name, rows in zip(names, _by_class(held_out), strict=True):
        if len(rows) < 2:
            raise ValueError(f"{held_out.root} has too few images of {name!r} to test on two")

    def cut(folder: ImageClasses) -> ImageClasses:
        rows = Labels.of(folder.labels).classes.sample_rows(per_class, seed)
        return folder.subset(np.array(rows))

    return cut(images), cut(held_out)


def _by_class(folder: ImageClasses) -> list[Array]:
    return [np.flatnonzero(folder.labels == label) for label in range(len(folder.classes))]


def _check_networks(
    network: nets.Classifier, plain: nets.Classifier | None, images: ImageClasses
) -> None:
    if not network.connections:
        raise ValueError(f"the checkpoint is of the model {network.name}, which has no feedback")
    if plain is not None and plain.connections:
        raise ValueError(f"the baseline is of the model {plain.name}, which has feedback")
    if plain is not None and (plain.classes, plain.outputs) != (network.classes, network.outputs):
        raise ValueError("the baseline and the checkpoint were trained on different classes")
    if len(images.classes) > network.outputs:
        raise ValueError(f"the network has {network.outputs} outputs: ask for no more classes")


def _knows(network: nets.Classifier, classes: list[str]) -> bool:
    return set(classes) <= set(network.classes or ())


def _output_units(network: nets.Classifier, classes: list[str], prototypes: Array) -> Array:
    """Each class's output: by name, or else the distinct ones that answer the classes most."""
    if network.classes and _knows(network, classes):
        return np.array([network.classes.index(name) for name in classes])
    return np.asarray(optimize.linear_sum_assignment(prototypes, maximize=True)[1])


def _steering(
    network: nets.Classifier,
    images: ImageClasses,
    prototypes: Array,
    units: Array,
    seed: int,
    report: Callable[[float], object],
) -> list[SteeringTest]:
    """Each image beside one of another class, steered to its own class and to a third."""
    count, members = len(units), _by_class(images)
    targets = images.subset(drawn(np.arange(len(images)), MOST_PAIRS, seed, "steered images"))
    steps = [drawn(np.arange(1, count), 2, seed, f"pair {k}") for k in range(len(targets))]
    other, absent = (targets.labels + np.transpose(steps)) % count
    partners = [drawn(members[label], 1, seed, f"partner {k}") for k, label in enumerate(other)]
    others = images.subset(np.concatenate(partners))
    templates = {"none": None, "target": prototypes[targets.labels], "absent": prototypes[absent]}
    answers = steered_answers(network, targets, others, templates, PASSES, report)
    return [
        SteeringTest(
            composite=kind,
            pairs=len(targets),
            target=stats.mean(answers[kind, "none"] == units[targets.labels]),
            target_steered=stats.mean(answers[kind, "target"] == units[targets.labels]),
            absent=stats.mean(answers[kind, "none"] == units[absent]),
            absent_steered=stats.mean(answers[kind, "absent"] == units[absent]),
        )
        for kind in COMPOSITES
    ]


def _notes(network: nets.Classifier, images: ImageClasses, split: bool) -> list[str]:
    notes = []
    if not split:
        notes.append(
            "The folder has no val or test split, so every fourth image was set aside for accuracy "
            "and steering. These are held out only if the network was not trained on them."
        )
    if not _knows(network, images.classes):
        notes.append(
            "The checkpoint does not name these classes, so each was matched to an output of its "
            "own by the mean response to it in pass 1, without the held-out images."
        )
    return notes
