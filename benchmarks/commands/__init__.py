"""Every command as users call it: through the command line, Dagster and Python."""
