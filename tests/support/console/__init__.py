"""Driving the console, with and without a browser."""
