"""Makes the models known to the Auto classes, and the task to `pipeline`."""

from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoTokenizer
from transformers.pipelines import PIPELINE_REGISTRY

from .checkpoints import checkpoint
from .models.configuration_persuasion import TASK, HierarchicalConfig, VaeConfig
from .models.modeling_hierarchical import HierarchicalForSequenceClassification, HierarchicalModel
from .models.modeling_vae import VaeForSequenceClassification, VaeModel
from .models.pipeline_persuasion import PersuasionPipeline
from .models.tokenization_persuasion import PersuasionTokenizer

for _config, _model, _classifier in (
    (HierarchicalConfig, HierarchicalModel, HierarchicalForSequenceClassification),
    (VaeConfig, VaeModel, VaeForSequenceClassification),
):
    AutoConfig.register(_config.model_type, _config)
    AutoTokenizer.register(_config, PersuasionTokenizer)
    AutoModel.register(_config, _model)
    AutoModelForSequenceClassification.register(_config, _classifier)

PIPELINE_REGISTRY.register_pipeline(
    TASK, PersuasionPipeline, pt_model=AutoModel, default={"model": (checkpoint(), "main")}, type="text"
)
