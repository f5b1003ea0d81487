"""Which version each asset should have, which it has, and why they differ. No Dagster here."""
