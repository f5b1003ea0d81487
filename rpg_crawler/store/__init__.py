"""What a crawl keeps: its state, the page archive and the raw tables."""
