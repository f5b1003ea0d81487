"""What `rpg ui` runs: Dagster's UI and daemon, and an address for the report."""
