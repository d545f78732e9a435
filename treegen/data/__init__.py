"""Tables: what they hold, and how they are read, split and discretized."""
