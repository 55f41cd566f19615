"""What is made from the gradebook: feedback, summaries and sheets."""
