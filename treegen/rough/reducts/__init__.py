"""Reducts: the minimal sets of attributes that discern what all of them do."""
