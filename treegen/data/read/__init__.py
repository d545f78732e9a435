"""Reading files and frames: the formats first, and then what each column is."""
