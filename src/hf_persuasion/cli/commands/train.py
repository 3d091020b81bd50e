"""Train a model on your own data."""

from argparse import SUPPRESS, ArgumentParser, Namespace

from ...progress import is_first_process
from ..arguments import add_codebook, add_device, add_labels, add_overwrite, add_predictions, given_options
from ..table_flags import add_labelled_data, read_options
from ..terminal import Terminal


def add_arguments(parser: ArgumentParser) -> None:
    table = add_labelled_data(parser)
    table.add_argument("--context", metavar="COL", action="append", help="also predict from this column; repeatable")
    table.add_argument("--group", metavar="COL", help="keep rows that share this column's value in one split")
    table.add_argument("--time", metavar="COL", help="judge each row by a model of earlier rows")
    table.add_argument("--within", metavar="COL", help="rows that share this value are versions in one experiment")
    add_labels(parser)
    add_predictions(parser)
    add_codebook(parser)
    parser.add_argument("--output", metavar="DIR", required=True)
    parser.add_argument("--resume", action="store_true", help="go on from an interrupted run")
    add_overwrite(parser)
    add_device(parser)

    def name_or_none(name: str) -> str | None:
        return None if name.lower() == "none" else name

    # Flags that are not given keep the defaults of `Settings`.
    model = parser.add_argument_group("the model and its training", argument_default=SUPPRESS)
    model.add_argument("--arch", choices=("hier", "vae"))
    model.add_argument("--encoder", metavar="gru|NAME", help="a GRU or a Hugging Face encoder; slower to run")
    model.add_argument("--preset", choices=("default", "paper"))
    model.add_argument("--joint", action="store_true", help="let the tagger learn from outcomes, as in Yang et al.")
    model.add_argument("--language", choices=("auto", "english", "other"), help="other uses multilingual encoders")
    model.add_argument(
        "--tag-model", choices=("auto", "fast", "encoder"), help="whether the tags come from the teacher's own encoder"
    )
    model.add_argument(
        "--outcome-model", choices=("auto", "fast", "encoder"), help="whether the score also reads the base model"
    )
    model.add_argument("--from", dest="start_from", metavar="MODEL", help="fine-tune this checkpoint")
    model.add_argument("--teacher", metavar="NAME|none", type=name_or_none, help="the encoder that labels your text")
    model.add_argument("--teacher-sentences", metavar="N", type=int, help="how many sentences the teacher reads")
    model.add_argument("--extra-text", metavar="DATA", help="more unlabelled text for the teacher")
    model.add_argument("--base-model", metavar="NAME|none", type=name_or_none, help="the source of word vectors")
    model.add_argument("--cache", metavar="DIR", help="keep the teacher's work for later runs")
    model.add_argument("--seed", metavar="N", type=int)
    model.add_argument("--epochs", metavar="N", type=int)
    model.add_argument("--batch-size", metavar="N", type=int, help="requests a step, over all processes")
    model.add_argument("--learning-rate", metavar="X", type=float)
    model.add_argument("--mixed-precision", choices=("no", "bf16", "fp16"))
    model.add_argument("--log-with", metavar="TRACKER", help="an Accelerate tracker, such as tensorboard")


def run(arguments: Namespace) -> None:
    from ... import training
    from ...judging.summary import summarise

    settings, read = given_options(training.Settings, arguments), read_options(arguments)
    names = ("labels", "codebook", "predictions", "resume", "overwrite", "device")
    options = {name: getattr(arguments, name) for name in names}
    report = training.train(arguments.data, arguments.output, settings, read, **options)
    if is_first_process():
        Terminal().show_lines([*summarise(report), f"Saved the model and its card in {arguments.output}"])
