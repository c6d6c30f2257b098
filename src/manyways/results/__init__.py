"""What searches and samplers return."""
