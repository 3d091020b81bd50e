"""The Space. `hf-persuasion publish space` puts the package beside this file."""

import os

from hf_persuasion.app import launch

# Only on a Space must the server answer beyond this machine.
launch(host=os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1") if "SPACE_ID" in os.environ else "127.0.0.1")
