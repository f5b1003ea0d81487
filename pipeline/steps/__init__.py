"""The steps that make artifacts. Dagster assets and commands are both made from them."""
