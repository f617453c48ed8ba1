"""Loading and batching Hugging Face models, for the scorers and for fine-tuning."""
