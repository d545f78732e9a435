"""Learning a small sparse network that fills a budget."""
