"""Works out what a change or a sync will do, and what can go wrong. No I/O."""
