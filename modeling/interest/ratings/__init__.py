"""Set readers' ratings or reactions against every measure, and refit the score to them."""
