"""The studies' options. This module imports nothing heavy, so that `--help` stays quick."""

from pathlib import Path
from typing import Any

from popgeom._base.network_options import DEVICE, GLOSSARY, NETWORK, OPENING
from popgeom._base.options import RUN, Option, Options


def _model(default: str) -> Options:
    return {"model": GLOSSARY["model"]._replace(default=default)}


def _sample(classes: int, per_class: int) -> Options:
    return {
        "classes": Option("The most classes to analyse, drawn at random.", int, "P", str(classes)),
        "per_class": Option("How many examples of each class to draw.", int, "M", str(per_class)),
    }


def _several(flag: str, kind: Any, metavar: str, text: str) -> Option:
    return Option(f"{text} The flag is given once for each.", list[kind], metavar, flag=flag)


# The fields of a `Run`, which each study of a network takes.
SETTINGS: Options = {
    **NETWORK,
    "work": Option("A folder for the finished parts of the study, from which a rerun resumes."),
    "progress": Option("True shows a bar on a terminal. A function is told the share done."),
    **RUN,
}
# Memorisation has a checkpoint for each epoch, and takes its accuracies in full precision.
FOR_EPOCHS: Options = {k: v for k, v in SETTINGS.items() if k not in ("checkpoint", "bfloat16")}
_PROJECT = Option(
    "Reduce wider layers to this many features, by a random projection. 0 keeps them whole.",
    int,
    "N",
    "5000",
)
FEEDBACK: Options = {
    "data": Option("One subfolder of images a class, or train/ with val/ or test/ laid out so."),
    "checkpoint": Option(
        "The feedback network: a run's folder, a file, an address, or the published lrm1, lrm2 or "
        "lrm3.",
        str,
        default="train a small LRM3 and its baseline",
    ),
    "baseline": Option("The same backbone trained without feedback, to compare accuracy.", str),
    "responses": Option(
        "Neural responses to the stimuli, for each pass to predict: images × units, or images × "
        "units × repeats.",
        str,
        "FILE",
    ),
    "stimuli": Option(
        "With responses, a folder of the images that were shown. Their names sort as the rows do.",
        Path,
        "DIR",
    ),
    "predictor": Option("The layer that predicts the responses.", str, "LAYER", "features.7"),
    "runs": Option("The folder to train the networks into, if there is no checkpoint."),
    "classes": _sample(100, 300)["classes"],
    "images_per_class": Option("The most images of each class to analyse.", int, "M", "300"),
    "epochs": Option("How many epochs to train for, if there is no checkpoint.", int, "N", "25"),
    **DEVICE,
}
VISION: Options = {
    "data": Option("A folder with one subfolder of images a class, or a CSV table of such files."),
    "pattern": Option("Take the classes from the files' names, as '{object}-*'.", str, "TEXT"),
    "labels": Option("The set of labels that gives the classes, if there are several.", str, "SET"),
    "detail": Option(
        "Also simulate capacity, and measure each kind of operation, on fewer images.",
        bool | None,
        default="True",
    ),
    "project": _PROJECT,
    **_sample(50, 40),
    **_model("microsoft/resnet-50"),
}
SPEECH: Options = {
    "sentences": Option("One subfolder of recordings a speaker, with .wrd and .phn alignments."),
    "treebank": Option("A CoNLL-U file in which to look up the parts of speech.", Path, "FILE"),
    "isolated": Option("A folder of recordings of one word each.", Path, "DIR"),
    "pattern": Option(
        "How the files of isolated words are named.", str, "TEXT", "{word}_{speaker}_*"
    ),
    "isolated_per_class": Option("How many isolated words of each class to draw.", int, "M", "40"),
    "epochs": Option(
        "How many epochs a small recurrent network trains on the other isolated words.",
        int,
        "N",
        "25",
    ),
    "rate": OPENING["rate"],
    **_sample(50, 16),
    **_model("facebook/wav2vec2-base-960h"),
}
LANGUAGE: Options = {
    "treebank": Option("A CoNLL-U file of sentences, with their parts of speech and trees."),
    "entities": Option("One or more files of IOB2 text, with named entities.", list[Path], "FILE"),
    "semtags": Option("Text with one word a line, and a column of semantic tags.", Path, "FILE"),
    "semtag_column": Option("The column of the semantic tags, counted from 1.", int, "N", "4"),
    **_sample(25, 50),
    **_model("google-bert/bert-base-cased"),
}
MEMORIZATION: Options = {
    "data": Option("A folder with train/ and val/ or test/, each with one subfolder a class."),
    "model": Option(
        "The network to train with half of its labels redrawn: small (32 px) or alexnet. With "
        "checkpoints it may be your own, whose outputs follow the sorted class names.",
        str,
        "NAME",
        "small",
    ),
    "checkpoints": Option(
        "A pattern for weights that you trained, one file an epoch.", str, "GLOB"
    ),
    "given": Option(
        "With checkpoints, a CSV table of each training file and the label that it was given, in "
        "the columns file and given.",
        Path,
        "CSV",
    ),
    "train_classes": Option("The most classes to train on.", int, "N", "50"),
    "epochs": Option("How many epochs to train for.", int, "N", "30"),
    "project": _PROJECT,
    **_sample(25, 20),
}
BALLS: Options = {
    "radii": _several("radius", float, "R", "The radii of the exact balls."),
    "dimensions": _several("dimension", int, "D", "The dimensions of the exact balls."),
    "margins": _several("kappa", float, "K", "The margins that the readout must keep clear."),
    "sizes": _several("per_class", int, "M", "The numbers of points on a sampled ball."),
    "classes": Option("How many balls are separated at a time.", int, "P", "20"),
    "planted": Option("The radius and dimension of each kind of ball that points are sampled on."),
    "precision": Option("How closely capacity is simulated, as a share of it."),
}
NEURAL: Options = {
    "recording": Option("A file of neural responses, of any kind that analyze reads."),
    "onset": Option("The response is the sum of the bins from this time on.", float, default="0"),
    "between": Option(
        "Two areas, the earlier one first, to compare at the same number of units. They are unit "
        "groups, or arrays of the file.",
        tuple[str, str],
        "A B",
    ),
    "images": Option(
        "One subfolder of images a class, on which a network's layers are set beside the response.",
        Path,
        "DIR",
    ),
    "image_sets": Option("How many draws of classes and images the network sees.", int, "N", "5"),
    **_model("microsoft/resnet-50"),
}
