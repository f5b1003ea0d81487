"""The rpg command."""
