"""The web app, run by `hf-persuasion demo` and by the Space.

Gradio is the server and gives the `/analyze` endpoint. The page is our own, because only the browser knows what the
user has typed since it last asked: it holds the words, and the server answers questions about them.
A screen has one Python file, one script in static/ and one folder in templates/, and there is no build step.
"""

import os
from collections.abc import Sequence
from typing import Any


def launch(
    models: Sequence[str] | None = None,
    host: str = "127.0.0.1",
    port: int | None = None,
    *,
    device: Any = None,
    **options: Any,
) -> Any:
    """Serve the app. `options` go to Gradio's `launch`, which gives the result."""
    # Not at the top, since a table's worker process needs none of these.
    import gradio as gr
    from fastapi.middleware import Middleware

    from .endpoint import endpoint
    from .shelf import Shelf
    from .site import Front, build_site
    from .workshop import LOOPBACK, Workshop

    workshop = Workshop(Shelf(models, device), on_loopback=host in LOOPBACK and "SPACE_ID" not in os.environ)
    # For Gradio's login page, which would otherwise fetch its fonts from elsewhere.
    fonts: Any = {"font": ["system-ui", "sans-serif"], "font_mono": ["ui-monospace", "monospace"]}
    return endpoint(workshop.shelf).launch(
        server_name=host,
        server_port=port,
        share=False,
        # Tables come by our own route, which deletes them.
        max_file_size=1,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        theme=gr.themes.Default(**fonts),
        app_kwargs={"middleware": [Middleware(Front, build_site(workshop))], "lifespan": workshop.running},
        **options,
    )
