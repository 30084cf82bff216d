"""Operators under OLM: shared Subscriptions, and upgrades resolved from catalogs. No I/O."""
