"""Making models and changing them: building, updating and forgetting."""
