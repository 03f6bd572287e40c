"""What is played: the contract that solvers read, each family of games, and the measures."""
