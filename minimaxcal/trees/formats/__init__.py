"""Trees to and from files, and other libraries' games and programs."""
