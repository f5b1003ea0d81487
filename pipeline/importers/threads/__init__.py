"""From an export's threads and messages to stories and posts."""
