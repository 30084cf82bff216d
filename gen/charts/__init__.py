"""What there is to know about Helm's charts, their output and the records of their releases. No I/O."""
