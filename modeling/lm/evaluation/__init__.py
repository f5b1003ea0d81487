"""Measuring trained models beside their baselines."""
