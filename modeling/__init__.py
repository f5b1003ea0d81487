"""Language models, interestingness measures and word vectors."""
