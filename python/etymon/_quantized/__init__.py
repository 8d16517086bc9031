"""What quantization costs a model, and where."""
