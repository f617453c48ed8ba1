"""Hugging Face models: loading and batching them, and `classifier:`, `nli:` and `embedding:`."""
