"""Files in and out: safe writing, the reader of tables, LaTeX and checkpoints."""
