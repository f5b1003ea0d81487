"""Training and tuning a language model."""
