"""`/analyze`, for programs. Gradio makes its API page."""

from html import escape

import gradio as gr

from ..analysis.suggestions import suggest
from ..models.pipeline_persuasion import Result
from .problems import explain
from .shelf import Shelf

MAX_QUEUE = 64


def endpoint(shelf: Shelf) -> gr.Blocks:
    settings = list(shelf.offered)
    description = (
        "Tag and score one request, and suggest edits. text: the request, as plain text. "
        f"setting: the model that reads it, one of {', '.join(settings)}. "
        "Gives score (null where there is none), note (why, and what the advice rests on), sentences and suggestions."
    )

    def analyze(text: str, setting: str) -> Result:
        try:
            with shelf.using(setting) as pipe:
                return pipe(text) | suggest(text, pipe)
        except (ValueError, TypeError) as error:
            raise gr.Error(escape(explain(error)["message"]), print_exception=False) from None

    with gr.Blocks(title="Persuasion", analytics_enabled=False) as blocks:
        gr.HTML('<a href="./">Back to the app</a>')
        inputs = [gr.Textbox(label="Request text", lines=4), gr.Radio(settings, value=settings[0], label="Setting")]
        gr.Button("Analyse").click(
            analyze, inputs, gr.JSON(label="Result"), api_name="analyze", api_description=description
        )
    return blocks.queue(max_size=MAX_QUEUE, api_open=False)
