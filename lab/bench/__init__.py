"""Times whole processes against their peers, in turn and in the same run."""
