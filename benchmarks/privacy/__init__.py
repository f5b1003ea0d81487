"""How much masking catches, what it damages, and what it costs."""
