"""The Dagster instance of a home: one history for the UI and the commands."""
