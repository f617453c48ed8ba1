"""Fine-tuning a transformer on pairs, into a folder that `classifier:` loads."""

from paws_utils.finetune._data import hold_out, training_pairs
from paws_utils.finetune._save import save_model
from paws_utils.finetune._train import FineTuned, fine_tune, plot_loss

__all__ = ["FineTuned", "fine_tune", "hold_out", "plot_loss", "save_model", "training_pairs"]
