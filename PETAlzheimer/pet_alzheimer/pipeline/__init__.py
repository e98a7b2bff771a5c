"""From one scan to its analysis, and from two results to a comparison."""
