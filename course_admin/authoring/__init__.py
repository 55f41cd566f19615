"""What is made from a source notebook: references, mutants and kits."""
