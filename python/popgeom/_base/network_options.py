"""The options of `popgeom.nets`, which are listed here so that flags need no PyTorch."""

from functools import partial
from pathlib import Path

from popgeom._base.options import Option, Options, documented

DEVICE: Options = {
    "device": Option(
        "Where the network runs, such as cpu or cuda:1.", str, default="a CUDA GPU, or else cpu"
    ),
}
# Which weights run, on what input, and what is read from them.
NETWORK: Options = {
    "layers": Option(
        "The layers to read, by name, pattern or type, as 'layer1.*' or ':ReLU'. input, output and "
        "default are names too.",
        list[str],
        "NAME,...",
        "every block",
    ),
    "checkpoint": Option("A file of weights to load into a copy of the model.", Path, "FILE"),
    "transform": Option(
        "A function that turns one image, sound or sentence into the model's input, in place of "
        "the model's own preprocessing. For text it may be a tokenizer.",
        str,
        "MODULE:NAME",
    ),
    "bfloat16": Option(
        "Run the network in bfloat16, which is faster and keeps two or three digits, where the "
        "hardware has it.",
        bool,
    ),
    **DEVICE,
}
EXTRACTION: Options = {
    **NETWORK,
    "random_weights": Option("Use the model as it is before training, drawn from the seed.", bool),
    "passes": Option("How many times a feedback network runs. All are kept.", int, "N", "2"),
    "forward": Option("Other keywords for the model, such as a feedback network's steering."),
    "stochastic": Option(
        "Accept a model that gives other values on each run, and take one run for each stimulus.",
        bool,
    ),
    "pool": Option(
        "How to reduce a layer's positions, frames or tokens: mean, max, first, middle, last, "
        "whole, or a size. For sentences also mean-no-special, without special tokens, and "
        "mean-text, without the template too. For a vision transformer also patches, the mean "
        "without its class token. Several come from one run, each as 'layer, pool'. By default an "
        "image's layers count whole; words, sounds and padded batches take the mean; sentences "
        "take a decoder's last token, an embedding model's own pooling, or else the mean.",
        list[str],
        "HOW,...",
    ),
    "steps": Option(
        "Keep so many evenly spaced steps in time, each as a layer 'name@step'. all, or True in "
        "Python, keeps every step.",
        str,
        "all|N",
    ),
    "project": Option(
        "Reduce wider layers to this many features, by a random projection.", int, "N"
    ),
    "batch_size": Option("The most stimuli that the network runs on at once.", int, "N", "32"),
}
STORAGE: Options = {
    "out": Option(
        "The folder in which to keep the activations. An interrupted run resumes from it. Without "
        "one, they are temporary.",
        Path,
        "DIR",
    ),
    "store": Option(
        "features keeps every activation. gram keeps only the products between stimuli, where "
        "those are smaller; they are enough for capacity.",
        str,
        "features|gram",
    ),
    "overwrite": Option("Replace activations in the folder that another run made.", bool),
}
# How stimuli are found and labelled, how text is shown to the model, and which stimuli are drawn.
OPENING: Options = {
    "pattern": Option("Take labels from the files' names, as '{digit}_{speaker}_*'.", str, "TEXT"),
    "manifest": Option(
        "A CSV table of the files to use, with a column named file and one for each set of labels.",
        Path,
        "CSV",
    ),
    "segments": Option(
        "Cut sounds into words or phones, by the .wrd or .phn file beside each. A line there has "
        "the first sample, the sample after the last, and the label.",
        list[str],
        "word,phone",
    ),
    "rate": Option("Resample sounds to this rate, for a model of your own.", int, "HZ"),
    "columns": Option(
        "In CoNLL text, other sets of labels: each one's name, and its column counted from 1.",
        list[str],
        "NAME=N",
        flag="column",
    ),
    "word_column": Option("In CoNLL text, the column of the words, counted from 1.", int, "N"),
    "joiner": Option(
        "In CoNLL text, the character that stands for a space inside a word.", str, "CHAR"
    ),
    "text_column": Option(
        "The table's column of sentences, unless it is called text, sentence, prompt, question, "
        "utterance or query.",
        str,
        "NAME",
    ),
}
PRESENTING: Options = {
    "masked": Option("In CoNLL text, hide each word behind the model's mask token.", bool),
    "template": Option(
        "Text to put around each sentence, which {text} stands for. Several named ones are "
        "conditions, and every layer is stored for each: give a dictionary, or repeat the flag "
        "with 'plain={text}' and 'asked=Topic of: {text}'.",
        list[str],
        "TEXT",
    ),
    "prefix": Option(
        "Text to put before each sentence and its template, as 'query: '.", str, "TEXT"
    ),
    "chat": Option(
        "Give each sentence as a user's message in the model's own chat template, up to where the "
        "model's answer would begin.",
        bool,
    ),
    "system": Option("In a chat, a system message that comes before each sentence.", str, "TEXT"),
}
SAMPLING: Options = {
    "classes": Option("Use only this many classes, drawn at random.", int, "P", "all"),
    "per_class": Option(
        "Use only this many examples of each class, drawn at random.", int, "M", "all"
    ),
    "at_least": Option(
        "Leave out classes with fewer examples than this.", int, "N", "as many as are drawn"
    ),
    "commonest": Option("Take the largest classes instead of drawing them at random.", bool),
}
TRAINING: Options = {
    "epochs": Option("How many times training goes through all the examples.", int, "N", "25"),
    "batch_size": Option("The number of examples in each step of training.", int, "N", "128"),
    "learning_rate": Option(
        "The learning rate at the peak of its one rise and fall.",
        float,
        default="0.002; 0.0003 at 224 px; for your own network 0.0001, or 0.001 if frozen",
    ),
    "weight_decay": Option("How strongly each step shrinks the weights.", float, default="0.2"),
    "label_smoothing": Option(
        "The share of each target that is spread over all classes.", float, default="0.1"
    ),
    "dropout": Option(
        "The share of units dropped in a ready-made model's classifier.",
        float,
        default="0.3; 0.5 at 224 px",
    ),
    "augment": Option(
        "Flip the training images at random, and shift them by up to an eighth.",
        bool | None,
        default="True",
    ),
    "label_noise": Option("The share of training labels to redraw at random, from 0 to 1.", float),
    "freeze_backbone": Option(
        "Train only the feedback of your own network, whose backbone keeps its weights.", bool
    ),
}
GLOSSARY: Options = {
    "model": Option(
        "The network: a Hugging Face or timm name such as microsoft/resnet-50, a model's or "
        "training run's folder, package.module:function for your own, or in Python a module.",
        str,
        "NAME",
    ),
    "loader": Option(
        "The stimuli: a path that `open_stimuli` opens or what it returns, a list of sentences, a "
        "tensor, a Dataset, or a DataLoader whose batches are (inputs, labels)."
    ),
    "label": Option("The set of labels, if there are several."),
    "label_sets": Option(
        "Named sets of labels, each with a value for every row. None leaves a row out of a set."
    ),
    "rows": Option("The rows to keep: a slice, a mask or a list of their numbers."),
    "keep_epochs": Option("Also save the network after every epoch.", bool | None),
    "on_epoch": Option("A function that is called with the figures of each epoch of training."),
    **EXTRACTION,
    **STORAGE,
    **OPENING,
    **PRESENTING,
    **SAMPLING,
}

# `documented`, for a function whose parameters may be among these.
glossed = partial(documented, glossary=GLOSSARY)
