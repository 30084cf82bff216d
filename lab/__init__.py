"""A throwaway control plane and what runs on it: the demo and the tests. Not in the wheel."""
