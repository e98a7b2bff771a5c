"""From a table, an ADNI download or a BIDS dataset to labelled scans."""
