"""The asset that compares other people's models."""
