"""The Gradio app, run by `hf-persuasion demo` and by the Space."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

import gradio as gr

from ..analysis.orderings import orderings
from ..analysis.report import fragments, write_report
from ..analysis.suggestions import MAX_SUGGESTIONS, suggest
from ..analysis.tagging import analyze_to_file
from ..bundled import load_pipeline
from ..data.formats import FORMATS, file_format
from ..data.reader import Reader, ReadOptions
from ..models.pipeline_persuasion import PersuasionPipeline

MAX_UPLOAD = "20mb"
MAX_ROWS = 50_000
MAX_QUEUE = 64

SETTINGS = {"Loan request": "persuasion-hier", "Asking a favour": "persuasion-hier-raop"}
_EXAMPLES = {
    "Car repair": (
        "My van failed its inspection and I drive it for work. I need $240 for new brakes. "
        "I have repaid two loans here, both early. I will pay back $275 on the 15th. Thank you for reading!",
        "Loan request",
    ),
    "Short on rent": (
        "Things have been rough lately. I need $150 for rent. My hours were cut at the shop.",
        "Loan request",
    ),
    "A pizza": (
        "Hi everyone! My first wage comes on Friday and the cupboard is down to rice. A pizza would make my week.",
        "Asking a favour",
    ),
}
# Files are deleted once they are ten minutes old; the check runs every minute.
_CLEAN_UP = (60, 600)

Pipelines = Mapping[str, PersuasionPipeline]


def build_app(models: Sequence[str] | None = None) -> gr.Blocks:
    named = {Path(model).name: model for model in models} if models else SETTINGS
    pipes = {setting: load_pipeline(model) for setting, model in named.items()}
    with gr.Blocks(title="Persuasion", analytics_enabled=False, delete_cache=_CLEAN_UP) as app:
        gr.Markdown(
            "# How does your request read?\n"
            "See each sentence's persuasion strategy, the chance of success, and edits to try."
        )
        setting = gr.Radio(list(pipes), value=next(iter(pipes)), label="Setting", container=False)
        with gr.Tab("One draft"):
            _draft_tab(pipes, setting)
        with gr.Tab("Score a table"):
            _table_tab(pipes, setting)
        with gr.Tab("Orderings"):
            _orderings_tab(pipes, setting)
        gr.Markdown(
            "The built-in models learned from English posts on r/Borrow and Random Acts of Pizza. Scores are "
            "associations, not promises, and not for deciding who gets credit. "
            "Drafts are not kept, and files are deleted within minutes.",
            elem_classes="quiet",
        )
    return app.queue(max_size=MAX_QUEUE, api_open=False)


def launch(
    models: Sequence[str] | None = None, host: str = "127.0.0.1", port: int | None = None, **options: Any
) -> Any:
    fonts: Any = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    return build_app(models).launch(
        server_name=host,
        server_port=port,
        share=False,
        max_file_size=MAX_UPLOAD,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        footer_links=["api"],
        theme=gr.themes.Default(primary_hue="blue", **fonts),
        css_paths=Path(__file__).with_name("app.css"),
        **options,
    )


@contextmanager
def _clear_errors() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError) as error:
        raise gr.Error(fragments.as_text(error), print_exception=False) from None


def _draft_tab(pipes: Pipelines, setting: gr.Radio) -> None:
    with gr.Row():
        with gr.Column():
            draft = gr.Textbox(label="Your draft", lines=7, placeholder="Paste a request for a loan or a favour")
            button = gr.Button("Analyse", variant="primary")
            examples = gr.Dataset(
                components=[gr.Textbox(render=False)],
                samples=[[name] for name in _EXAMPLES],
                label="Examples",
                type="index",
            )
        with gr.Column():
            reading = gr.HTML(fragments.reading({"score": None, "sentences": []}, pipes[setting.value].model.config))
    note = gr.HTML()
    cards = []
    with gr.Row(equal_height=True):
        for _ in range(MAX_SUGGESTIONS):
            with gr.Column(visible=False, elem_classes="card", min_width=260) as card:
                # The edited text waits in the browser, so the server keeps nothing between calls.
                cards.append(
                    (card, gr.HTML(), gr.Textbox(visible="hidden"), gr.Button("Accept and rescore", size="md"))
                )

    def analyse(text: str, setting: str) -> dict[str, Any]:
        """Tag and score one request, and suggest edits."""
        with _clear_errors():
            if setting not in pipes:
                raise ValueError(f"there is no setting {setting!r}; choose from {', '.join(pipes)}")
            pipe = pipes[setting]
            return pipe(text) | (
                suggest(text, pipe) if pipe.model.config.outcome else {"suggestions": [], "note": None}
            )

    def show(text: str, setting: str) -> list[Any]:
        result, config = analyse(text or "", setting), pipes[setting].model.config
        remark = result["note"] or "Gains are changes in the model's score, not observed results."
        heading = f'<h3>Edits to try</h3><p class="quiet">{remark}</p>' if result["score"] is not None else ""
        values: list[Any] = [text, fragments.reading(result, config), heading]
        for edit in [*result["suggestions"], *[None] * MAX_SUGGESTIONS][:MAX_SUGGESTIONS]:
            values += [
                gr.Column(visible=bool(edit)),
                fragments.suggestion(text, edit, config) if edit else "",
                edit["text"] if edit else "",
            ]
        return values

    def show_example(index: int) -> list[Any]:
        text, suited = list(_EXAMPLES.values())[index]
        chosen = suited if suited in pipes else setting.value
        return [chosen, *show(text, chosen)]

    outputs = [draft, reading, note, *(part for card in cards for part in card[:3])]
    shared: Any = {"api_visibility": "private", "concurrency_id": "draft", "show_progress": "hidden"}
    gr.on([button.click, draft.submit, setting.input], show, [draft, setting], outputs, **shared)
    examples.click(show_example, examples, [setting, *outputs], **shared)
    for _, _, edited, accept in cards:
        accept.click(show, [edited, setting], outputs, **shared)
    gr.api(analyse, api_name="analyze", concurrency_id="draft")


def _table_tab(pipes: Pipelines, setting: gr.Radio) -> None:
    gr.Markdown(
        "Upload a table with a request in each row. You get it back with a score and the tagged sentences added."
    )
    upload, text_column = _upload_box(), gr.Textbox(label="Text column", placeholder="text")
    button = gr.Button("Score the table", variant="primary")
    download = gr.File(label="Scored table", interactive=False, visible=False)

    def score(upload: str | None, text_column: str, setting: str) -> Iterator[Any]:
        read = ReadOptions(text_column=text_column or None)
        with _uploaded(upload, read) as (path, folder):
            output = folder / f"{path.stem}-scored{'.csv' if file_format(path) == 'txt' else path.suffix}"
            analyze_to_file(path, output, pipes[setting], read)
            # Gradio copies what is yielded, and the scratch folder goes when this generator resumes.
            yield gr.File(str(output), visible=True)

    _on_upload(button, upload, score, [text_column, setting], [download])


def _orderings_tab(pipes: Pipelines, setting: gr.Radio) -> None:
    gr.Markdown(
        "Upload requests with their outcomes to see which orderings go with success. It takes hundreds of rows or more."
    )
    upload = _upload_box()
    with gr.Row():
        fields = [
            gr.Textbox(label="Text column", placeholder="text"),
            gr.Textbox(label="Outcome column", placeholder="outcome"),
            gr.Textbox(label="Value that means success", placeholder="yes, true or 1"),
        ]
    button = gr.Button("Make the report", variant="primary")
    page, downloads = gr.HTML(), gr.File(label="Report and patterns", interactive=False, visible=False)

    def report(upload: str | None, text: str, outcome: str, positive: str, setting: str) -> Iterator[Any]:
        read = ReadOptions(text_column=text or None, outcome_column=outcome or None, positive=positive or None)
        with _uploaded(upload, read) as (path, folder):
            write_report(orderings(path, pipes[setting], read), folder)
            html = (folder / "report.html").read_text(encoding="utf-8")
            yield fragments.framed(html), gr.File([str(file) for file in sorted(folder.iterdir())], visible=True)

    _on_upload(button, upload, report, [*fields, setting], [page, downloads])


def _upload_box() -> gr.File:
    label = f"Table (up to {MAX_UPLOAD.upper()} and {MAX_ROWS:,} rows)"
    return gr.File(label=label, file_types=[f".{name}" for name in FORMATS], height=150)


def _on_upload(button: gr.Button, upload: gr.File, run: Any, inputs: list[Any], outputs: list[Any]) -> None:
    event = button.click(run, [upload, *inputs], outputs, api_visibility="private", concurrency_id="tables")
    # The upload has been deleted by then.
    event.success(lambda: None, outputs=upload, api_visibility="private")


@contextmanager
def _uploaded(upload: str | None, read: ReadOptions) -> Iterator[tuple[Path, Path]]:
    """Give the uploaded table and a scratch folder. After an error the upload stays, for a second try."""
    if upload is None:
        raise gr.Error("Choose a file first.", print_exception=False)
    path = Path(upload)
    with _clear_errors(), tempfile.TemporaryDirectory() as folder:
        try:
            if next(islice(Reader(path, read).table.rows(), MAX_ROWS, None), None):
                raise ValueError(f"the table has more than {MAX_ROWS:,} rows; use the command line for it")
            yield path, Path(folder)
        except ValueError as error:
            raise ValueError(str(error).replace(str(path), path.name)) from None
        path.unlink(missing_ok=True)
