"""From raw posts to releases, models and reports: rules, assets and commands."""
