"""A release as the models read it: passages, their order, a vocabulary and batches."""
