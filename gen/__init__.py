"""Put a running Kubernetes cluster under GitOps without restarting or losing anything."""
