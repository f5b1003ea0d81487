"""What the crawler, the importers and the tokenizer all know about markup."""
