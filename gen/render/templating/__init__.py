"""What `gen.render.jinja` changes in Jinja: how values become text, and how much a template may do."""
