"""The report: one self-contained HTML page on the corpus, the models and the stories."""
