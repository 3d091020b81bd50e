"""`/analyze`, for programs."""

from html import escape

import gradio as gr

from ..analysis.suggestions import GENRES, advised
from ..models.pipeline_persuasion import Result
from ..models.splitter import MAX_CHARACTERS
from .problems import explain
from .shelf import Shelf

MAX_QUEUE = 64

GIVES = {
    "score": "The chance of success from 0 to 1, or a predicted amount. It is null where the model has none to give.",
    "note": "Why there is no score, and what the advice rests on; or null.",
    "score_note": "The first half of the note, about the score; or null.",
    "advice_note": "Its second half, about the advice; or null.",
    "genre": f"What the text was read as: {', '.join(GENRES)}; or null if it is no appeal.",
    "checklist": "Each point that was looked for, whether it was found, and the sentence that meets it.",
    "sentences": "Each sentence's text, start and end, its strategy as label, that one's score, and probabilities.",
    "suggestions": "Up to three edits, each with the edited text, a reason, and the finding that backs it, if any.",
}


def parameters(shelf: Shelf) -> dict[str, str]:
    settings = ", ".join(f'"{setting}"' for setting in shelf.offered)
    return {
        "text": f"The request, as plain text of up to {MAX_CHARACTERS:,} characters.",
        "setting": f"The model that reads it: one of {settings}. The first is the default.",
    }


def endpoint(shelf: Shelf) -> gr.Blocks:
    def analyze(text: str, setting: str) -> Result:
        try:
            with shelf.using(setting) as pipe:
                return next(advised(pipe, [text]))
        except (ValueError, TypeError) as error:
            raise gr.Error(escape(str(explain(error)["message"])), print_exception=False) from None

    settings, described = list(shelf.offered), (f"{name}: {words}" for name, words in parameters(shelf).items())
    description = " ".join(("Tag, check and score one appeal, and suggest edits.", *described))
    # Nobody sees these components. They give the parameters their names, types and valid values.
    with gr.Blocks(title="Persuasion", analytics_enabled=False) as blocks:
        inputs = [gr.Textbox(label="Request text"), gr.Radio(settings, value=settings[0], label="Setting")]
        gr.Button().click(analyze, inputs, gr.JSON(label="Result"), api_name="analyze", api_description=description)
    return blocks.queue(max_size=MAX_QUEUE, api_open=False)
