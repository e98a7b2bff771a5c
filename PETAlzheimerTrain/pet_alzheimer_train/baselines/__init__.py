"""What a network is compared with, on the same folds."""
