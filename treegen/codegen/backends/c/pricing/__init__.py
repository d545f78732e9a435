"""What the C costs in flash and cycles, known without a compiler."""
