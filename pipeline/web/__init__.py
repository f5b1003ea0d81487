"""The report and the corpus browser, on shared templates."""
