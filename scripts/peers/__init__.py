"""The peers of scripts/compare-peers."""
