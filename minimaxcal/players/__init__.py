"""What a strategy is, and each form in which users write one."""
