"""What is gathered from a whole notebook: the verdict, summary, review and appendix."""
