"""What compiled code runs on: the compiler, vector instructions and threads."""
