"""The Space. `hf-persuasion publish space` puts the package beside this file."""

import os

from hf_persuasion.app import launch

if "SPACES_ZERO_GPU" in os.environ:
    import spaces

    # ZeroGPU starts only a Space that declares a function for its GPU. Nothing calls this, so no quota is spent.
    spaces.GPU(lambda: None)

# Only on a Space must the server answer beyond this machine.
host = os.environ.get("GRADIO_SERVER_NAME", "127.0.0.1") if "SPACE_ID" in os.environ else "127.0.0.1"
# The models are small, and ZeroGPU shows a GPU that only a declared function may use.
launch(host=host, device="cpu")
