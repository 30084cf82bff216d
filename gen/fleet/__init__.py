"""Works on several environments at once: pairs their apps and objects, compares them, and factors them."""
