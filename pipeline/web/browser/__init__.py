"""The corpus browser: a small local site over the current release."""
