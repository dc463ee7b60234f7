"""Turns BuildCores OpenDB's records into the built-in retail catalog. scripts/make-retail-catalog runs it."""
