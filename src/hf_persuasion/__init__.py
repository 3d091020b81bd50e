"""Persuasion strategies and outcomes of requests. Importing this registers the models and the "persuasion" task."""

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from .bundled import DEFAULT_MODEL, checkpoint, load_pipeline
from .models.configuration_persuasion import TASK, HierarchicalConfig, VaeConfig
from .models.modeling_hierarchical import HierarchicalModel
from .models.modeling_vae import VaeModel
from .models.pipeline_persuasion import PersuasionPipeline
from .models.tokenization_persuasion import PersuasionTokenizer

__version__ = "0.1.0"
__all__ = [
    "HierarchicalConfig",
    "HierarchicalModel",
    "PersuasionPipeline",
    "PersuasionTokenizer",
    "VaeConfig",
    "VaeModel",
    "checkpoint",
    "load_pipeline",
]

for _config, _model in ((HierarchicalConfig, HierarchicalModel), (VaeConfig, VaeModel)):
    AutoConfig.register(_config.model_type, _config)
    AutoTokenizer.register(_config, PersuasionTokenizer)
    AutoModel.register(_config, _model)
    AutoModelForSequenceClassification.register(_config, _model)

PIPELINE_REGISTRY.register_pipeline(
    TASK, PersuasionPipeline, pt_model=AutoModel, default={"model": (checkpoint(DEFAULT_MODEL), "main")}, type="text"
)
