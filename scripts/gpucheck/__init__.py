"""The steps of scripts/check-on-gpu, and what their results mean."""
