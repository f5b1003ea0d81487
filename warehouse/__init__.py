"""Storage: raw tables, versioned artifacts and the read API."""
