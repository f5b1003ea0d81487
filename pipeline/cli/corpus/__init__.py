"""Commands that show, correct, compare and export the corpus."""
