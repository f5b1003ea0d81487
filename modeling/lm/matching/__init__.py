"""Telling which sheet goes with which actions."""
