"""Local models on ONNX Runtime."""
