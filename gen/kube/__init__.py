"""What is true of Kubernetes objects, whoever asks. No I/O."""
