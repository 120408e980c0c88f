"""Finding heartbeats in abdominal leads, simulated or recorded: by a fixed lag, or automatically."""
