"""Where and when a network memorises wrong labels (Stephenson and colleagues)."""

import glob
from collections.abc import Callable
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from popgeom import nets, stats
from popgeom._base.files import PathLike
from popgeom._base.job import progress_reporter
from popgeom._base.network_options import GLOSSARY
from popgeom._base.options import documented, option
from popgeom.io.layouts.matching import drawn
from popgeom.measures.analysis.result import Analysis, Representation
from popgeom.measures.capacity.errors import SAMPLING
from popgeom.nets.extraction.models import Model, find_checkpoints, imported
from popgeom.nets.images import split_folders
from popgeom.nets.stimuli.images import ImageClasses
from popgeom.report.chart import Chart, Line, Panel
from popgeom.studies import _depth as depth
from popgeom.studies._networks import Run
from popgeom.studies.options import FOR_EPOCHS, MEMORIZATION
from popgeom.studies.result import Claim, Study, near_zero, points, rise_claim
from popgeom.sweeps.result import Sweep

SETS = ("unpermuted", "permuted", "restored", "test")
MOST_SCORED = 1000  # Images of each set, for accuracy.
MOST_ANALYSED = 8  # Checkpoints, beside the one of best test accuracy.
Correct = dict[str, NDArray[np.float64]]  # For each set, epochs × images of 0 or 1.
_METHODS = (
    "Following Stephenson et al., 2021, four sets of manifolds were followed through training: "
    "training images that kept their label (unpermuted), relabelled ones by the label that they "
    "were given (permuted) and by their true label (restored), and test images."
)
_RULES = (
    "A change holds if its 95% interval leaves out 0. Errors are standard errors over images for "
    "accuracy and for capacity, which is joint capacity. The best epoch is that of highest test "
    "accuracy; test accuracy's own fall counts from the peak of restored accuracy, so that no "
    "peak is picked on the images that test it. Early layers are the first half. Like means "
    "clearly within a tenth, and little means under a fifth of the last layer's final excess over "
    "shuffled labels."
)


@documented(MEMORIZATION, FOR_EPOCHS, defaults=Run, glossary=GLOSSARY)
def memorization(
    data: PathLike,
    model: Model = "small",
    *,
    checkpoints: str | None = None,
    given: PathLike | None = None,
    train_classes: int = 50,
    epochs: int = 30,
    classes: int = 25,
    per_class: int = 20,
    project: int | None = 5000,
    on_epoch: Callable[[dict[str, Any]], None] | None = None,
    **settings: Any,
) -> Study:
    """Find in which layers, and when in training, a network memorises wrong labels.

    Returns
    -------
    Study
        `claims` has the verdict on each claim. `.plot()` draws it, and `.report()` writes a page.

    Examples
    --------
    >>> print(pg.studies.memorization("images", work="study"))
    """
    run = Run(model, checkpoint=None, bfloat16=False, **settings)
    seed, project = run.seed, project or None
    train_root, test_root = split_folders(Path(data))
    if test_root is None:
        raise ValueError(f"{data} must be split into train, and val or test")
    if min(classes, per_class, train_classes) < 3 or seed < 0:
        raise ValueError("the study needs 3 classes of 3 images or more, and a seed of 0 or more")
    if checkpoints is not None and given is not None:
        training = nets.Images.open(train_root, manifest=given)
        if "given" not in training.label_sets:
            raise ValueError(f"{given} needs a column named given")
        files, told = training.origin["file"], training.label_sets["given"].astype(str)
    elif checkpoints is None and given is None and run.work is not None:
        every = ImageClasses.under(train_root).classes
        trained_on = [
            every[k] for k in drawn(np.arange(len(every)), train_classes, seed, "classes")
        ]
        # Nothing that would hold memorisation back.
        options = nets.TrainingOptions(
            str(model), epochs, learning_rate=1e-3, weight_decay=0, label_smoothing=0, dropout=0,
            augment=False, label_noise=0.5, seed=seed,
        )  # fmt: skip
        folder = Path(run.work, "network").expanduser()
        where: dict[str, Any] = {"device": run.device, "threads": run.threads, "on_epoch": on_epoch}
        nets.train(Path(data), folder, options, classes=trained_on, keep_epochs=True, **where)
        with np.load(folder / "labels.npz") as stored:
            files, told = stored["paths"], stored["given"]
        checkpoints = f"{glob.escape(str(folder))}/epoch-*.safetensors"
    else:
        raise ValueError(
            "give both checkpoints and the labels that they were given; or, to train a network, "
            f"neither, and a folder for its files as {option('work', ..., flag='out')}"
        )
    paths = find_checkpoints(checkpoints)
    if len(paths) < 2:
        raise ValueError("the study needs the checkpoints of two epochs or more")
    images, names = _four_sets(train_root, test_root, files, told)
    common = images.sample("permuted", min(classes, len(names)), per_class, seed=seed).counts()
    analysed = images.sample(SETS, list(common), per_class, seed=seed)
    passes = 1 if isinstance(nets.load_model(model, paths[0]), nets.FeedbackNetwork) else None
    correct = _correct(run, paths, images, names, passes)

    best = int(correct["test"].mean(1).argmax())
    spaced = np.geomspace(1, len(paths), MOST_ANALYSED).round().astype(int) - 1
    chosen = sorted({*spaced.tolist(), best})
    layers = run.layers or replace(run, checkpoint=paths[0]).hidden_layers(analysed)
    sources = [{"checkpoints": paths[i], "tags": {"epoch": i + 1}} for i in chosen]
    found = run.sweep(
        sources, stimuli=analysed, labels=SETS, layers=layers, project=project, passes=passes
    )

    final = {name: found.analysis(labels=name, epoch=len(paths)) for name in SETS}
    early = found.analysis(labels="permuted", epoch=best + 1)
    fit = correct["permuted"][-1].mean()
    return run.study(
        found,
        _METHODS,
        {"classes": classes, "per_class": per_class, "project": project},
        title="Generalisation and memorisation",
        design=f"Model: {run.name}. Trained for {len(paths)} epochs on "
        f"{len(files):,} images of {len(names)} classes, it fits {fit:.1%} of the wrong labels. "
        f"Test accuracy is best in epoch {best + 1}. Manifolds: {depth.size(early)} images of "
        "each set.",
        claims=_accuracy_claims(correct, best, len(names)) + _capacity_claims(final, early),
        rules=_RULES,
        charts=_charts(found, correct, final, best + 1),
    )


def _four_sets(
    train_root: Path, test_root: Path, files: NDArray[Any], given: NDArray[Any]
) -> tuple[nets.Images, list[str]]:
    """One table of training and test images, and the classes in the order of the outputs."""
    true = np.array([file.partition("/")[0] for file in files])
    names, kept = sorted(set(true.tolist())), given == true
    if unknown := set(given.tolist()) - set(names):
        raise ValueError(f"the given label {min(unknown)} is no subfolder of {train_root}")
    if kept.all():
        raise ValueError("no training image was given a wrong label")
    test = ImageClasses.under(test_root).of_classes(names)
    root, none = train_root.parent, [None] * len(test)
    paths = [f"{train_root.name}/{file}" for file in files]
    paths += [path.relative_to(root).as_posix() for path in test.paths]

    def where(mask: NDArray[Any], labels: NDArray[Any]) -> list[str | None]:
        return [*(str(x) if own else None for own, x in zip(mask, labels, strict=True)), *none]

    images = nets.Images({"file": np.array(paths)}, {}, root=root).with_labels(
        unpermuted=where(kept, true),
        permuted=where(~kept, given),
        restored=where(~kept, true),
        test=[None] * len(files) + [names[label] for label in test.labels],
    )
    return images, names


def _correct(
    run: Run, paths: list[Path], images: nets.Images, names: list[str], passes: int | None
) -> Correct:
    """Permuted and restored are scored on the same images."""
    order = drawn(np.arange(len(images)), len(images), run.seed, "scored images")
    pools = [[i for i in order if images.label_sets[s][i] is not None][:MOST_SCORED] for s in SETS]
    scored, answers = images.subset(sorted(set().union(*pools))), []
    # Decoding takes longer than a small network does, so it is done once.
    transform = imported(run.transform) if isinstance(run.transform, str) else run.transform
    feed = scored.feed(nets.load_model(run.model, paths[0]), transform, 64)
    how: dict[str, Any] = {"passes": passes, "device": run.device, "threads": run.threads}
    batches = [(batch.inputs, batch.rows) for batch in feed.batches(0)]
    with progress_reporter(run.progress, "Scoring") as report:
        for path in paths:
            with nets.extract(
                run.model, batches, "output", checkpoint=path, progress=False, **how
            ) as logits:
                if logits.shape("output")[1] != len(names):
                    raise ValueError(f"the model needs an output for each of {len(names)} classes")
                answers.append(np.array(names, object)[logits.features("output").argmax(1)])
            report(len(answers) / len(paths))
    return {
        name: (np.array(answers) == labels)[:, [x is not None for x in labels]].astype(float)
        for name, labels in scored.label_sets.items()
    }


def _accuracy_claims(correct: Correct, best: int, classes: int) -> list[Claim]:
    chance = f"chance {1 / classes:.1%}"
    clean, wrong = (stats.mean(correct[name][best]) for name in ("unpermuted", "permuted"))
    ahead = stats.weighted_sum([1, -1], [clean, wrong])
    freedom = min(one.shape[1] for one in correct.values()) - 1
    here = f"epoch {best + 1}: {clean.value:.1%} against {wrong.value:.1%} ({points(ahead)})"
    claims = [rise_claim("Clean examples are learned first", here, ahead, freedom, chance)]
    peak = int(correct["restored"].mean(1).argmax())
    for name, start, sign in ("permuted", best, 1), ("test", peak, -1), ("restored", best, -1):
        before, after = correct[name][[start, -1]]
        moved = stats.mean(after - before)
        here = f"from epoch {start + 1}: {before.mean():.1%} → {after.mean():.1%} ({points(moved)})"
        text = f"Later, {name} accuracy {'rises' if sign > 0 else 'falls'}"
        claims.append(rise_claim(text, here, moved, freedom, chance, sign))
    return claims


def _capacity_claims(final: dict[str, Analysis], at_best: Analysis) -> list[Claim]:
    permuted = final["permuted"]
    early = [k for k in range(len(permuted.representations) // 2 or 1) if not permuted[k].apart]
    last, last_at_best = depth.ends(permuted)[1], depth.ends(at_best)[1]

    def capacity(one: Representation) -> stats.Mean:
        return stats.Mean(value=one.value("capacity"), se=one.error("capacity", SAMPLING))

    def gain(before: Representation, after: Representation) -> stats.Mean:
        return stats.weighted_sum([-1, 1], [capacity(before), capacity(after)])

    def excess(one: Representation) -> stats.Mean:
        """As a multiple of the shuffled level."""
        return stats.Mean(value=one.times_shuffled - 1, se=one.times_shuffled_se)

    def little(text: str, where: str, one: Representation) -> Claim:
        margin = stats.weighted_sum([depth.FLAT, -1], [excess(last), excess(one)])
        here = f"{where}: {SAMPLING.text(one, 'times_shuffled')} times shuffled"
        level = one.shuffled.capacity.brief() if one.shuffled else ""
        return rise_claim(text, here, margin, depth.FREEDOM, level)

    rise = gain(last_at_best, last)
    ends = depth.moved_by(last_at_best.capacity.capacity, last.capacity.capacity, rise)
    claims = [
        depth.claim("At the end, permuted capacity rises with depth", permuted),
        little("Little is memorised by the best epoch", "last layer", last_at_best),
        rise_claim("The last layer's permuted capacity rises after it", ends, rise, depth.FREEDOM),
    ]
    if not early:
        return claims
    most = max((permuted[k] for k in early), key=lambda one: one.times_shuffled)
    pairs = [(final["test"][k], final["restored"][k]) for k in early]
    test, restored = max(pairs, key=lambda pair: abs(gain(*pair).value / pair[0].capacity.capacity))
    here = f"largest gap: restored {restored.capacity.brief()}, test {test.capacity.brief()}"
    alike = near_zero(gain(test, restored), depth.ALIKE * test.capacity.capacity, depth.FREEDOM)
    claims.insert(1, little("Early layers memorise little", f"most in {most.name}", most))
    text = "Restored manifolds are like test manifolds in early layers"
    return [*claims, Claim(text, "", here, alike)]


def _charts(found: Sweep, correct: Correct, final: dict[str, Analysis], best: int) -> list[Chart]:
    accuracy = [Line.of(name, map(astuple, map(stats.mean, correct[name]))) for name in SETS]
    at_best = {name: found.analysis(labels=name, epoch=best) for name in SETS}
    overview = [
        Panel(title="Accuracy", x_label="Epoch", y_label="Share correct", lines=accuracy),
        depth.panel(at_best, "capacity", f"Best epoch ({best})"),
        depth.panel(final, "capacity", "Last epoch"),
    ]
    by_epoch = []
    for name in SETS:
        cells = found.where(labels=name).cells
        epochs = {f"epoch {cell.tags['epoch']}": cell.analysis for cell in cells if cell.analysis}
        by_epoch.append(depth.panel(epochs, "capacity", name.capitalize()))
    layers = f"{depth.span(final['test'])}. {depth.ERRORS}"
    return [
        Chart(
            name="overview",
            caption=f"a: accuracy, ±1 standard error over images. b, c: capacity {layers}",
            panels=overview,
        ),
        Chart(name="epochs", caption=f"Each set by epoch, {layers}", panels=by_epoch, columns=2),
        depth.geometry_chart("geometry", "The last epoch", final),
    ]
