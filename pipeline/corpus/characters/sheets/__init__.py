"""Character sheets: finding them, and reading their names and fields."""
