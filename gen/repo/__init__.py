"""The files of a project, and the programs that we run on them."""
