"""Rule sets, from reducts or by AQ15."""
